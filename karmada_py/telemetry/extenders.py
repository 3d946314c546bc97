"""A span and a measurement for each call to an extender."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import metrics
from opentelemetry.trace import SpanKind

from karmada_py.telemetry.spans import child_span

_DURATION = metrics.get_meter("karmada_py").create_histogram(
    "karmada_scheduler_extender_duration_seconds",
    "s",
    "One call to an extender.",
    explicit_bucket_boundaries_advisory=[0.001 * 2**power for power in range(15)],
)
_ERRORS = metrics.get_meter("karmada_py").create_counter(
    "karmada_scheduler_extender_errors_total", description="Calls to an extender that failed."
)


def expect_calls(extender: str) -> None:
    """Prometheus sees no increase in a series that starts at 1, and a histogram cannot start at 0."""
    _ERRORS.add(0, {"extender": extender})


@contextmanager
def extender_call(extender: str, verb: str) -> Iterator[None]:
    started, result = time.perf_counter(), "Error"
    try:
        with child_span(f"extender {verb}", {"extender": extender}, SpanKind.CLIENT):
            yield
        result = "Success"
    except Exception:
        _ERRORS.add(1, {"extender": extender})
        raise
    finally:
        _DURATION.record(time.perf_counter() - started, {"extender": extender, "verb": verb, "result": result})
