"""Carries a trace from one reconcile to another in an annotation, and to and from other programs in HTTP headers.

The annotation is always a W3C traceparent, since it is stored. OTEL_PROPAGATORS chooses the headers.
"""

from collections.abc import Mapping

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.propagators.composite import CompositePropagator
from opentelemetry.propagators.textmap import TextMapPropagator
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_PROPAGATOR = TraceContextTextMapPropagator()
_over_http: TextMapPropagator = CompositePropagator([])


def use_in_headers(propagator: TextMapPropagator) -> None:
    """Until this is called, which it is when tracing is on, no header is written or read."""
    global _over_http
    _over_http = propagator


def current_traceparent() -> str:
    """Empty while tracing is off. An unsampled trace has one too, or the next controller would sample it again."""
    span = trace.get_current_span().get_span_context()
    if not span.is_valid or span.is_remote:
        return ""
    carrier: dict[str, str] = {}
    _PROPAGATOR.inject(carrier)
    return carrier["traceparent"]


def context_from(traceparent: str | None) -> Context:
    """For `start_as_current_span(..., context=...)`. A missing or malformed value starts a new trace."""
    return _PROPAGATOR.extract({"traceparent": traceparent}) if traceparent else Context()


def trace_headers() -> dict[str, str]:
    """For a request that we make within the current span."""
    headers: dict[str, str] = {}
    _over_http.inject(headers)
    return headers


def context_from_headers(headers: Mapping[str, str]) -> Context:
    """For a request that we serve."""
    return _over_http.extract({name.lower(): value for name, value in headers.items()}, Context())
