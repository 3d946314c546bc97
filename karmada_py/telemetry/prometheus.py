"""OpenTelemetry metrics as Prometheus text, under exactly the names and labels that their instruments have."""

from dataclasses import replace
from typing import Any

from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.sdk.metrics.export import MetricsData, ResourceMetrics
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest


class PrometheusReader(PrometheusMetricReader):
    """A metric reader that renders the page at /metrics."""

    def __init__(self) -> None:
        self._served = CollectorRegistry()
        ProcessCollector(registry=self._served)
        super().__init__(disable_target_info=True, scope_info_enabled=False, registry=self._served)

    def render(self) -> bytes:
        return generate_latest(self._served)

    def _receive_metrics(self, metrics_data: MetricsData, timeout_millis: float = 10_000, **kwargs: Any) -> None:
        # The exporter would append each unit to its metric's name.
        bare = MetricsData([_without_units(each) for each in metrics_data.resource_metrics])
        super()._receive_metrics(bare, timeout_millis, **kwargs)


def _without_units(metrics: ResourceMetrics) -> ResourceMetrics:
    scopes = [
        replace(scope, metrics=[replace(metric, unit="") for metric in scope.metrics])
        for scope in metrics.scope_metrics
    ]
    return replace(metrics, scope_metrics=scopes)
