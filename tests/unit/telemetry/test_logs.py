import logging

import pytest
from opentelemetry import trace

from karmada_py.telemetry.logs import JsonFormatter, TextFormatter
from karmada_py.telemetry.propagation import context_from

TRACE_ID, SPAN_ID = "ab" * 16, "cd" * 8
RECORD = {"name": "karmada_py.kube", "levelname": "INFO", "msg": "placed %s", "args": ("web",), "created": 0}


def test_a_text_line_carries_the_trace_id_only_inside_a_trace():
    line = "1970-01-01T00:00:00.000Z INFO    kube: placed web"
    assert TextFormatter().format(logging.makeLogRecord(RECORD)) == line
    with trace.use_span(trace.get_current_span(context_from(f"00-{TRACE_ID}-{SPAN_ID}-01"))):
        assert TextFormatter().format(logging.makeLogRecord(RECORD)) == f"{line} trace_id={TRACE_ID} span_id={SPAN_ID}"


@pytest.mark.parametrize("annotation", [None, "", "nonsense", f"00-{'0' * 32}-{SPAN_ID}-01"])
def test_a_malformed_traceparent_starts_a_new_trace(annotation):
    assert not trace.get_current_span(context_from(annotation)).get_span_context().is_valid


@pytest.mark.parametrize("formatter", [TextFormatter(), JsonFormatter()], ids=["text", "json"])
def test_users_text_forges_no_line_and_moves_no_cursor(formatter):
    name = "x\n1970-01-01T00:00:00.000Z ERROR   forged\r\x1b[2J\x9b\u2028\ud800"
    record = logging.makeLogRecord(RECORD | {"args": (name,), "exc_info": (ValueError, ValueError(name), None)})

    first, *rest = formatter.format(record).split("\n")

    assert r"placed x\n1970" in first
    assert all(line.isprintable() for line in (first, *rest))
    assert all(line.startswith("    ") for line in rest)
    assert "ValueError: x" in "".join(rest or [first])
