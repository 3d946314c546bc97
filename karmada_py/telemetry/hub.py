"""Metrics of the hub controller: the dates of the hub's certificates and backups, and what it fails to do."""

from collections.abc import Mapping
from datetime import datetime

from opentelemetry import metrics
from opentelemetry.metrics import Observation


class HubTelemetry:
    """Gauges that report its attributes. Make it after the meter provider is set."""

    def __init__(self) -> None:
        self.certificates: Mapping[str, tuple[datetime, datetime]] = {}
        """When each expires, and when its renewal is overdue."""
        self.failing: dict[str, bool] = {}
        self.last_backup: datetime | None = None
        meter = metrics.get_meter("karmada_py")
        meter.create_observable_gauge(
            "karmada_hub_certificate_expiry_timestamp_seconds",
            [lambda _: [_dated(expiry, certificate=name) for name, (expiry, _) in self.certificates.items()]],
            description="When a certificate of the hub expires.",
        )
        meter.create_observable_gauge(
            "karmada_hub_certificate_overdue_timestamp_seconds",
            [lambda _: [_dated(overdue, certificate=name) for name, (_, overdue) in self.certificates.items()]],
            description="When a certificate of the hub should long have been renewed.",
        )
        meter.create_observable_gauge(
            "karmada_hub_task_failing",
            [lambda _: [Observation(int(fails), {"task": task}) for task, fails in list(self.failing.items())]],
            description="1 while the hub controller cannot do a task: renew, install or backup.",
        )
        meter.create_observable_gauge(
            "karmada_hub_last_backup_timestamp_seconds",
            [lambda _: [_dated(self.last_backup)] if self.last_backup else []],
            description="When the newest scheduled backup was taken.",
        )


def _dated(moment: datetime, **labels: str) -> Observation:
    return Observation(moment.timestamp(), labels)
