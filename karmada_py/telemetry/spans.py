"""The operator's tracer, and spans whose attributes are filled in as they run."""

from contextlib import AbstractContextManager, nullcontext
from types import TracebackType

from opentelemetry import context, trace
from opentelemetry.trace import SpanKind

from karmada_py.engine.framework.observer import Attributes

tracer = trace.get_tracer("karmada_py")


def root_span(name: str, attributes: Attributes) -> AbstractContextManager[object]:
    """Starts a trace. The span takes `attributes` as they stand at its end."""
    return _Span(name, attributes, context.Context(), SpanKind.INTERNAL)


def child_span(name: str, attributes: Attributes, kind: SpanKind = SpanKind.INTERNAL) -> AbstractContextManager[object]:
    """Like `root_span`, within the current span. It costs nothing in an unrecorded trace."""
    return _Span(name, attributes, None, kind) if trace.get_current_span().is_recording() else nullcontext()


def annotate(span: trace.Span, attributes: Attributes) -> None:
    span.set_attributes({f"karmada.{name}": value for name, value in attributes.items()})


class _Span:
    """`start_as_current_span` without its three nested generators, which tell at ten spans a decision."""

    def __init__(self, name: str, attributes: Attributes, parent: context.Context | None, kind: SpanKind) -> None:
        self._name, self._attributes, self._parent, self._kind = name, attributes, parent, kind

    def __enter__(self) -> None:
        self._span = tracer.start_span(self._name, self._parent, self._kind)
        self._token = context.attach(trace.set_span_in_context(self._span))

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        context.detach(self._token)
        if self._span.is_recording():
            annotate(self._span, self._attributes)
            if isinstance(error, Exception):  # a cancellation is no failure
                self._span.record_exception(error)
                self._span.set_status(trace.StatusCode.ERROR, f"{type(error).__name__}: {error}")
        self._span.end()
