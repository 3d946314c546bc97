# `make image` builds this, with the repository's root as the context.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY crds crds
COPY examples examples
COPY operator/chart operator/chart
COPY karmada_py karmada_py
RUN python -m venv /opt/karmada-py \
 && /opt/karmada-py/bin/pip install --no-cache-dir --only-binary=:all: --constraint constraints.txt .

FROM ${BASE}
COPY --from=build /opt/karmada-py /opt/karmada-py
ENV PATH=/opt/karmada-py/bin:$PATH PYTHONUNBUFFERED=1
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["karmada-py"]
CMD ["run"]
