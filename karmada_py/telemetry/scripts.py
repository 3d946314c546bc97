"""A span and a measurement for each call of an interpreter script."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import metrics

from karmada_py.telemetry.spans import child_span

_DURATION = metrics.get_meter("karmada_py").create_histogram(
    "karmada_interpreter_script_duration_seconds",
    "s",
    "One call of a Lua script.",
    explicit_bucket_boundaries_advisory=[0.0001 * 4**power for power in range(8)],
)
_ERRORS = metrics.get_meter("karmada_py").create_counter(
    "karmada_interpreter_script_errors_total", description="Calls of a Lua script that failed."
)


def count_errors(customization: str, operation: str, errors: int) -> None:
    """Call it with 0 for a new script: Prometheus sees no increase in a series that starts at 1."""
    _ERRORS.add(errors, {"customization": customization, "operation": operation})


@contextmanager
def script_call(customization: str, operation: str) -> Iterator[None]:
    started = time.perf_counter()
    try:
        with child_span(f"script {operation}", {"customization": customization}):
            yield
    finally:
        _DURATION.record(time.perf_counter() - started, {"customization": customization, "operation": operation})
