"""Metrics about the operator as a whole, for whoever is on call."""

import logging
from collections.abc import Callable, Mapping, Sequence

from opentelemetry import metrics
from opentelemetry.metrics import Observation

_METER = metrics.get_meter("karmada_py")


def gauge(
    name: str, description: str, labels: Sequence[str], read: Callable[[], Mapping[tuple[str, ...], int]]
) -> None:
    """`read` gives a value for each tuple of label values. An exporter may call it from another thread."""
    _METER.create_observable_gauge(
        name,
        [lambda _: [Observation(value, dict(zip(labels, key, strict=True))) for key, value in read().items()]],
        description=description,
    )


class ProblemCounter(logging.Handler):
    """Counts the problems that are logged. A refusal that a controller expects, such as a conflict, is none."""

    def __init__(self, api_errors: Sequence[type[Exception]]) -> None:
        """An error counts under the first of `api_errors` that it is an instance of."""
        super().__init__(logging.WARNING)
        self._kinds = api_errors
        self._api_errors = _METER.create_counter(
            "karmada_operator_api_errors_total", description="Requests to the host or a member that failed."
        )
        self._lines = _METER.create_counter(
            "karmada_operator_log_problems_total", description="Warnings and errors in the log."
        )
        # Prometheus sees no increase in a series that starts at 1.
        for kind in api_errors:
            self._api_errors.add(0, {"error": kind.__name__})
        for level in ("warning", "error"):
            self._lines.add(0, {"level": level})

    def emit(self, record: logging.LogRecord) -> None:
        self._lines.add(1, {"level": "warning" if record.levelno < logging.ERROR else "error"})
        for detail in record.args or ():
            if kind := next((kind for kind in self._kinds if isinstance(detail, kind)), None):
                self._api_errors.add(1, {"error": kind.__name__})
