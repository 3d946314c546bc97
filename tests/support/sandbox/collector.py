"""An OTLP receiver that also speaks gRPC, and keeps the names of metrics."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from karmada_py.sandbox import collector
from karmada_py.sandbox.process import LOOPBACK


class Collector(collector.Collector):
    def __init__(self, protocol: Literal["http/protobuf", "grpc"] = "http/protobuf") -> None:
        super().__init__()
        self.protocol = protocol
        self.metric_names: set[str] = set()

    def _take_metrics(self, body: bytes) -> None:
        for batch in ExportMetricsServiceRequest.FromString(body).resource_metrics:
            self.metric_names |= {metric.name for scope in batch.scope_metrics for metric in scope.metrics}

    def _serve(self) -> int:
        return self._serve_grpc() if self.protocol == "grpc" else super()._serve()

    def _serve_grpc(self) -> int:
        # Otherwise gRPC runs in each child that we fork, and writes into that child's log.
        os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
        import grpc

        def service(name: str, take: Callable[[bytes], None]) -> Any:
            export = grpc.unary_unary_rpc_method_handler(lambda body, _: take(body), response_serializer=lambda _: b"")
            return grpc.method_handlers_generic_handler(f"opentelemetry.proto.collector.{name}", {"Export": export})

        services = [
            service("trace.v1.TraceService", self._take_traces),
            service("metrics.v1.MetricsService", self._take_metrics),
        ]
        server = grpc.server(self._cleanup.enter_context(ThreadPoolExecutor(1)), services)
        port: int = server.add_insecure_port(f"{LOOPBACK}:0")
        server.start()
        self._cleanup.callback(lambda: server.stop(None).wait())
        return port
