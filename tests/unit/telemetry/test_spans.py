import asyncio

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from karmada_py.telemetry import spans
from karmada_py.telemetry.extenders import extender_call
from karmada_py.telemetry.spans import child_span, root_span


@pytest.fixture
def ended(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(spans, "tracer", provider.get_tracer("test"))
    return lambda: {span.name: span for span in exporter.get_finished_spans()}


def test_spans_nest_and_take_the_notes_as_they_end(ended):
    notes = {"clusters": 3}
    with root_span("reconcile", {}):
        with child_span("filter", notes), spans.tracer.start_as_current_span("a plugin's own"):
            notes["feasible"] = 2
        with child_span("score", {}):
            pass

    names = {span.context.span_id: name for name, span in ended().items()}
    parents = {name: span.parent and names[span.parent.span_id] for name, span in ended().items()}
    assert parents == {"reconcile": None, "filter": "reconcile", "a plugin's own": "filter", "score": "reconcile"}
    assert dict(ended()["filter"].attributes) == {"karmada.clusters": 3, "karmada.feasible": 2}
    assert trace.get_current_span() is trace.INVALID_SPAN


def test_a_root_span_leaves_the_trace_it_was_started_in(ended):
    with root_span("first", {}), root_span("second", {}):
        pass

    assert ended()["second"].parent is None
    assert ended()["second"].context.trace_id != ended()["first"].context.trace_id


def test_a_call_to_an_extender_is_a_client_span(ended):
    with root_span("reconcile", {}), extender_call("gpu", "filter"):
        pass

    assert {name: span.kind.name for name, span in ended().items()} == {
        "reconcile": "INTERNAL",
        "extender filter": "CLIENT",
    }


def test_a_child_span_starts_no_trace(ended):
    with child_span("filter", {}):
        pass

    assert ended() == {}


@pytest.mark.parametrize("error", [ValueError("no room"), asyncio.CancelledError()])
def test_an_error_is_recorded_as_the_library_records_it(ended, error):
    with (
        pytest.raises(type(error)),
        spans.tracer.start_as_current_span("theirs"),
        child_span("ours", {"binding": "web"}),
    ):
        raise error

    def outcome(span):
        return span.status.status_code, span.status.description, [e.attributes["exception.type"] for e in span.events]

    assert outcome(ended()["ours"]) == outcome(ended()["theirs"])
    assert ended()["ours"].status.is_ok != isinstance(error, Exception)
    assert dict(ended()["ours"].attributes) == {"karmada.binding": "web"}
