"""Providers are global, so each case runs in a process of its own, against a real receiver."""

import json
import socket
import subprocess
import sys

import pytest

from karmada_py.sandbox.process import LOOPBACK, Port, clean_environment
from tests.support.harness import PATIENCE
from tests.support.sandbox.collector import Collector

PROGRAM = """
import logging, sys
from opentelemetry import metrics, trace
from karmada_py.telemetry.logs import configure_logging
from karmada_py.telemetry.propagation import context_from, current_traceparent, trace_headers
from karmada_py.telemetry.providers import Telemetry

tracer, meter = trace.get_tracer("test"), metrics.get_meter("test")
attempts = meter.create_counter("attempts_total", unit="By")
duration = meter.create_histogram("step_duration_seconds", unit="s", explicit_bucket_boundaries_advisory=[0.5])
configure_logging(logging.INFO, as_json=True)
with Telemetry(prometheus=True) as telemetry:
    with tracer.start_as_current_span("schedule", attributes={"clusters": ["a", "b"], "replicas": 3}):
        logging.getLogger("karmada_py.test").info("placed")
        attempts.add(1, {"result": "scheduled"})
        duration.record(0.25, {"step": "Filter"})
        annotation = current_traceparent()
        print("# headers", sorted(trace_headers()))
    tracer.start_span("deliver", context_from(annotation)).end()
    for _ in range(int(sys.argv[1])):
        with tracer.start_as_current_span("filler"):
            passed_on = current_traceparent()
        tracer.start_span("sequel", context_from(passed_on)).end()
    print(telemetry.render_metrics().decode(), f"annotation={annotation!r} grpc={'grpc' in sys.modules}")
"""


def run(env, fillers=0):
    command = [sys.executable, "-c", PROGRAM, str(fillers)]
    done = subprocess.run(command, env=clean_environment() | env, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return done.stdout, [json.loads(line) for line in done.stderr.splitlines()]


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_traces_and_metrics_reach_a_collector_and_logs_carry_the_trace_id(protocol):
    with Collector(protocol) as collector:
        _, [line] = run(collector.env | {"OTEL_METRICS_EXPORTER": "otlp", "OTEL_RESOURCE_ATTRIBUTES": "fleet=blue"})

    [schedule] = collector.named("schedule")
    assert schedule.attributes == {"clusters": ["a", "b"], "replicas": 3}
    assert (schedule.resource["service.name"], schedule.resource["fleet"]) == ("karmada-py", "blue")
    assert [span.name for span in collector.children(schedule)] == ["deliver"]
    assert (line["message"], line["trace_id"]) == ("placed", schedule.trace_id)
    assert collector.metric_names == {"attempts_total", "step_duration_seconds"}


def test_a_trace_is_sampled_once_and_enum_values_may_be_in_any_case():
    env = {
        "OTEL_TRACES_SAMPLER": "ParentBased_TraceIdRatio",
        "OTEL_TRACES_SAMPLER_ARG": "0.2",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "HTTP/Protobuf",
        "OTEL_PROPAGATORS": "TraceContext, unheard-of",
    }
    with Collector() as collector:
        output, lines = run(collector.env | env, fillers=300)

    assert 0 < len(collector.named("filler")) < 300
    assert {span.parent_id for span in collector.named("sequel")} == {s.span_id for s in collector.named("filler")}
    assert "# headers ['traceparent']" in output
    assert "unheard-of" in lines[0]["message"]


def test_without_propagators_no_header_is_sent_and_our_own_trace_stays_whole():
    with Collector() as collector:
        output, _ = run(collector.env | {"OTEL_PROPAGATORS": "None"})

    assert "# headers []" in output
    assert [span.name for span in collector.children(*collector.named("schedule"))] == ["deliver"]


def test_an_endpoint_alone_exports_traces_but_not_metrics():
    with Collector() as collector:
        run({"OTEL_EXPORTER_OTLP_ENDPOINT": collector.endpoint, "OTEL_SERVICE_NAME": "mine"})
    assert [span.resource["service.name"] for span in collector.spans] == ["mine", "mine"]
    assert collector.metric_names == set()


@pytest.mark.parametrize(
    "off",
    [{"OTEL_SDK_DISABLED": "true"}, {"OTEL_TRACES_EXPORTER": "none"}, {"OTEL_TRACES_SAMPLER": "always_off"}],
    ids=str,
)
def test_the_standard_switches_turn_traces_off(off):
    with Collector() as collector:
        output, _ = run(collector.env | off)
    assert collector.spans == []
    assert "annotation=''" in output


def test_by_default_nothing_is_traced_and_metrics_keep_their_exact_names_and_labels():
    output, [line] = run({})
    assert [sample for sample in output.splitlines() if not sample.startswith(("#", "process_"))] == [
        'attempts_total{result="scheduled"} 1.0',
        'step_duration_seconds_bucket{le="0.5",step="Filter"} 1.0',
        'step_duration_seconds_bucket{le="+Inf",step="Filter"} 1.0',
        'step_duration_seconds_count{step="Filter"} 1.0',
        'step_duration_seconds_sum{step="Filter"} 0.25',
        " annotation='' grpc=False",
    ]
    assert "trace_id" not in line


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_a_collector_that_never_answers_holds_up_neither_work_nor_exit(protocol):
    with socket.create_server((LOOPBACK, 0)) as mute:
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{LOOPBACK}:{mute.getsockname()[1]}",
            "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
            "OTEL_METRICS_EXPORTER": "otlp",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "3600",  # so any wait for it would outlast the test
        }
        _, lines = run(env, fillers=4000)
    assert 2 <= len(lines) <= 4


def test_a_collector_that_is_down_is_mentioned_once():
    port = Port()
    env = {"OTEL_EXPORTER_OTLP_TIMEOUT": "0.1", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "1"}
    _, lines = run(env | {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{port.address}"}, fillers=20)
    port.release()
    assert len([line for line in lines if line["logger"].startswith("opentelemetry")]) == 1
