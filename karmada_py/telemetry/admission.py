"""Metrics for the webhook: what it decides, and when its certificate expires."""

from collections.abc import Callable
from datetime import datetime

from opentelemetry import metrics
from opentelemetry.metrics import Observation

ERROR = "Error"
"""The decision when none could be made."""


class AdmissionTelemetry:
    """Make it after the meter provider is set."""

    def __init__(self, certificate_expiry: Callable[[], datetime | None]) -> None:
        meter = metrics.get_meter("karmada_py")
        self._decisions = meter.create_counter(
            "karmada_admission_decisions_total", description="Policies that the webhook saw, by what it decided."
        )
        # Prometheus sees no increase in a series that starts at 1. Only a new policy needs a lookup, which can fail.
        self._decisions.add(0, {"operation": "CREATE", "decision": ERROR})
        meter.create_observable_gauge(
            "karmada_admission_certificate_expiry_timestamp_seconds",
            [lambda _: [Observation(expiry.timestamp())] if (expiry := certificate_expiry()) else []],
            description="When the certificate that this replica serves expires.",
        )

    def decided(self, operation: str, decision: str) -> None:
        self._decisions.add(1, {"operation": operation, "decision": decision})
