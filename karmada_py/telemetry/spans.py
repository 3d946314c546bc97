"""The operator's tracer, and spans that take notes for attributes."""

from contextlib import AbstractContextManager, nullcontext
from types import TracebackType

from opentelemetry import context, trace
from opentelemetry.trace import SpanKind

from karmada_py.engine.framework.observer import Notes

tracer = trace.get_tracer("karmada_py")


def root_span(name: str, notes: Notes) -> AbstractContextManager[object]:
    """Starts a trace. The span takes `notes`, as they stand at its end, for attributes."""
    return _Noted(name, notes, context.Context(), SpanKind.INTERNAL)


def child_span(name: str, notes: Notes, kind: SpanKind = SpanKind.INTERNAL) -> AbstractContextManager[object]:
    """Like `root_span`, within the current span. It costs nothing in an unrecorded trace."""
    return _Noted(name, notes, None, kind) if trace.get_current_span().is_recording() else nullcontext()


def annotate(span: trace.Span, notes: Notes) -> None:
    span.set_attributes({f"karmada.{name}": value for name, value in notes.items()})


class _Noted:
    """`start_as_current_span` without its three nested generators, which tell at ten spans a decision."""

    def __init__(self, name: str, notes: Notes, parent: context.Context | None, kind: SpanKind) -> None:
        self._name, self._notes, self._parent, self._kind = name, notes, parent, kind

    def __enter__(self) -> None:
        self._span = tracer.start_span(self._name, self._parent, self._kind)
        self._token = context.attach(trace.set_span_in_context(self._span))

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        context.detach(self._token)
        if self._span.is_recording():
            annotate(self._span, self._notes)
            if isinstance(error, Exception):  # a cancellation is no failure
                self._span.record_exception(error)
                self._span.set_status(trace.StatusCode.ERROR, f"{type(error).__name__}: {error}")
        self._span.end()
