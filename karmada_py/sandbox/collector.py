"""A real OTLP receiver on loopback, which keeps the spans that it is sent."""

import gzip
import threading
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from karmada_py.sandbox.process import LOOPBACK


@dataclass(frozen=True, slots=True)
class Span:
    """A span as the collector received it."""

    name: str
    trace_id: str
    span_id: str
    parent_id: str
    """Empty for the root of a trace."""
    start_ns: int
    end_ns: int
    failed: bool
    attributes: dict[str, Any]
    resource: dict[str, Any]

    @property
    def seconds(self) -> float:
        return (self.end_ns - self.start_ns) / 1e9


class Collector:
    """Listens for the length of a `with` block. `env` points a process at it."""

    protocol = "http/protobuf"

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self.endpoint = f"http://{LOOPBACK}:{self._serve()}"
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def env(self) -> dict[str, str]:
        return {
            "OTEL_EXPORTER_OTLP_ENDPOINT": self.endpoint,
            "OTEL_EXPORTER_OTLP_PROTOCOL": self.protocol,
            "OTEL_BSP_SCHEDULE_DELAY": "100",
        }

    def named(self, name: str) -> list[Span]:
        return [span for span in self.spans if span.name == name]

    def trace(self, trace_id: str) -> list[Span]:
        """The spans of one trace so far, in the order they started."""
        return sorted((span for span in self.spans if span.trace_id == trace_id), key=lambda span: span.start_ns)

    def children(self, parent: Span) -> list[Span]:
        return [span for span in self.trace(parent.trace_id) if span.parent_id == parent.span_id]

    def _take_traces(self, body: bytes) -> None:
        for batch in ExportTraceServiceRequest.FromString(body).resource_spans:
            resource = _attributes(batch.resource.attributes)
            self.spans += [
                Span(
                    name=span.name,
                    trace_id=span.trace_id.hex(),
                    span_id=span.span_id.hex(),
                    parent_id=span.parent_span_id.hex(),
                    start_ns=span.start_time_unix_nano,
                    end_ns=span.end_time_unix_nano,
                    failed=span.status.code == Status.STATUS_CODE_ERROR,
                    attributes=_attributes(span.attributes),
                    resource=resource,
                )
                for scope in batch.scope_spans
                for span in scope.spans
            ]

    def _take_metrics(self, body: bytes) -> None:
        """The demo shows none, but the operator would log a refusal."""

    def _serve(self) -> int:
        """Starts to listen, and returns the port."""
        takers = {"/v1/traces": self._take_traces, "/v1/metrics": self._take_metrics}

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                if take := takers.get(self.path):
                    take(gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body)
                self.send_response(HTTPStatus.OK if take else HTTPStatus.NOT_FOUND)
                self.send_header("Content-Type", "application/x-protobuf")
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, format: str, *args: object) -> None:
                pass

        server = self._cleanup.enter_context(ThreadingHTTPServer((LOOPBACK, 0), Handler))
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        self._cleanup.callback(server.shutdown)
        return server.server_port


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_value(item) for item in value.array_value.values]
    return getattr(value, kind) if kind else None
