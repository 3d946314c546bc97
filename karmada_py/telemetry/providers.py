"""Sets OpenTelemetry's global providers from the standard OTEL_* variables.

Nothing is exported unless a variable asks for it. The SDK and the exporters are imported only when they are needed:
without a provider, the API's tracers and meters do nothing.
"""

import importlib
import logging
import os
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, Self

from opentelemetry import metrics, trace

from karmada_py import __version__
from karmada_py.telemetry.propagation import use_in_headers

if TYPE_CHECKING:
    from opentelemetry.propagators.textmap import TextMapPropagator
    from opentelemetry.sdk.resources import Resource

log = logging.getLogger(__name__)

_Signal = Literal["TRACES", "METRICS"]

_FLUSH_SECONDS = 2.0
_OTLP_PACKAGES = {"http/protobuf": "http", "grpc": "grpc"}
_EXPORTERS = {"TRACES": ("otlp", "console", "none"), "METRICS": ("otlp", "console", "prometheus", "none")}
_ENUM_ENDINGS = (
    "_EXPORTER",
    "_PROTOCOL",
    "_COMPRESSION",
    "_SAMPLER",
    "_PROPAGATORS",
    "_TEMPORALITY_PREFERENCE",
    "_HISTOGRAM_AGGREGATION",
)


class BadTelemetrySetting(Exception):
    """An OTEL_* variable has a value that cannot be used."""


class Telemetry:
    """Use it once in a process, as a `with` block. Leaving it flushes, but does not wait long for a dead collector."""

    def __init__(self, *, prometheus: bool) -> None:
        self.render_metrics: Callable[[], bytes] = bytes
        self._shutdowns: list[Callable[[], object]] = []
        if _variable("OTEL_SDK_DISABLED").lower() == "true":
            return
        # The specification has enum values read in any letter case. The SDK reads only some of them so.
        for name in [each for each in os.environ if each.startswith("OTEL_") and each.endswith(_ENUM_ENDINGS)]:
            os.environ[name] = _variable(name).lower()
        try:
            self._set_up_traces()
            self._set_up_metrics(prometheus)
        except (ValueError, OSError, RuntimeError) as error:
            raise BadTelemetrySetting(f"cannot use the OTEL_* variables: {error}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        deadline = time.monotonic() + _FLUSH_SECONDS
        threads = [threading.Thread(target=shutdown, daemon=True) for shutdown in self._shutdowns]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _set_up_traces(self) -> None:
        wanted = _exporters("TRACES", implied_by=("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"))
        if not wanted or _variable("OTEL_TRACES_SAMPLER") == "always_off":
            return
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter

        provider = TracerProvider(resource=_resource(), shutdown_on_exit=False)
        for name in wanted:
            exporter = _otlp("TRACES", "trace_exporter").OTLPSpanExporter if name == "otlp" else ConsoleSpanExporter
            provider.add_span_processor(BatchSpanProcessor(exporter()))
        trace.set_tracer_provider(provider)
        use_in_headers(_propagator())
        self._shutdowns.append(provider.shutdown)

    def _set_up_metrics(self, prometheus: bool) -> None:
        # A general endpoint does not imply metrics: many take only traces, and /metrics serves them already.
        wanted = _exporters("METRICS", implied_by=("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT",))
        if not wanted and not prometheus:
            return
        from opentelemetry.sdk.metrics import AlwaysOffExemplarFilter, MeterProvider
        from opentelemetry.sdk.metrics.export import ConsoleMetricExporter, MetricReader, PeriodicExportingMetricReader

        readers: list[MetricReader] = []
        for name in wanted:
            exporter = (
                _otlp("METRICS", "metric_exporter").OTLPMetricExporter if name == "otlp" else ConsoleMetricExporter
            )
            readers.append(PeriodicExportingMetricReader(exporter()))
        if prometheus:
            from karmada_py.telemetry.prometheus import PrometheusReader

            readers.append(served := PrometheusReader())
            self.render_metrics = served.render
        provider = MeterProvider(readers, _resource(), AlwaysOffExemplarFilter(), shutdown_on_exit=False)
        metrics.set_meter_provider(provider)
        self._shutdowns.append(provider.shutdown)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _exporters(signal: _Signal, implied_by: tuple[str, ...]) -> list[str]:
    """The exporters that push this signal somewhere."""
    variable = f"OTEL_{signal}_EXPORTER"
    names = [name.strip() for name in _variable(variable).split(",") if name.strip()]
    for name in names:
        if name not in _EXPORTERS[signal]:
            raise BadTelemetrySetting(f"{variable}: {name!r} is not one of {', '.join(_EXPORTERS[signal])}")
    if not names and any(map(_variable, implied_by)):
        return ["otlp"]
    return [name for name in ("otlp", "console") if name in names]


def _otlp(signal: _Signal, module: str) -> Any:
    variable = f"OTEL_EXPORTER_OTLP_{signal}_PROTOCOL"
    if not _variable(variable):
        variable = "OTEL_EXPORTER_OTLP_PROTOCOL"
    protocol = _variable(variable) or "http/protobuf"
    if protocol not in _OTLP_PACKAGES:
        raise BadTelemetrySetting(f"{variable}: {protocol!r} is not one of {', '.join(_OTLP_PACKAGES)}")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # gRPC's core logs in its own format; the exporter reports failures
    return importlib.import_module(f"opentelemetry.exporter.otlp.proto.{_OTLP_PACKAGES[protocol]}.{module}")


def _propagator() -> "TextMapPropagator":
    """The library's own loader fails on a name that is not installed, where the specification asks for a warning."""
    from importlib.metadata import entry_points

    from opentelemetry.propagators.composite import CompositePropagator

    names = dict.fromkeys(map(str.strip, (_variable("OTEL_PROPAGATORS") or "tracecontext,baggage").split(",")))
    if "none" in names:
        return CompositePropagator([])
    installed = entry_points(group="opentelemetry_propagator")
    if missing := [name for name in names if name and name not in installed.names]:
        log.warning("OTEL_PROPAGATORS: ignoring %s, which is not installed", ", ".join(missing))
    return CompositePropagator([installed[name].load()() for name in names if name in installed.names])


def _resource() -> "Resource":
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource

    ours = Resource.create({"service.name": "karmada-py", "service.version": __version__})
    return ours.merge(OTELResourceDetector().detect())  # so that the variables win over our defaults
