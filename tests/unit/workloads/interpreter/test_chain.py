import pytest
from pydantic import ValidationError

from karmada_py.api.config.kinds import CustomKind
from karmada_py.workloads.interpreter.chain import Interpreter
from karmada_py.workloads.manifest import member_manifest
from tests.support.builders.manifests import container, holds, obj, template, workload


def crd(**paths):
    versions = [{"name": name, "subresources": {"scale": {"specReplicasPath": path}}} for name, path in paths.items()]
    return {"spec": {"group": "example.io", "names": {"kind": "Cache"}, "versions": versions}}


def declared(**rule):
    return Interpreter([CustomKind.model_validate({"group": "example.io", "kind": "Cache", **rule})])


def test_a_scale_subresource_gives_replicas_and_requests_until_it_is_forgotten():
    interpreter, raw = Interpreter(), workload("Cache", size=4, count=9)
    assert interpreter.learn(crd(v2=".spec.count", v1=".spec.size"))
    assert not interpreter.learn(crd(v2=".spec.count", v1=".spec.size"))
    read = template(raw, interpreter)
    assert (read.replicas, str(read.requirements.resource_request["cpu"])) == (4, "1")
    assert member_manifest(read, interpreter, replicas=3)["spec"]["size"] == 3
    assert not interpreter.lacks_rule("example.io", "Cache")
    assert interpreter.forget(crd())
    assert template(raw, interpreter).replicas == 0
    assert interpreter.lacks_rule("example.io", "Cache")
    assert not interpreter.lacks_rule("", "ConfigMap")


def test_the_config_outranks_the_crd():
    interpreter = declared(replicas=".spec.workers.count", podTemplate=".spec.workers.pod")
    interpreter.learn(crd(v1=".spec.size"))
    workers = {"count": 2, "pod": {"spec": {"containers": [container(cpu="3")]}}}
    read = template(obj("Cache", spec={"size": 9, "workers": workers}), interpreter)
    assert (read.replicas, str(read.requirements.resource_request["cpu"])) == (2, "3")


def test_a_link_answers_some_operations_and_passes_the_others_on():
    interpreter = declared(healthy=[{"path": ".status.ok", "oneOf": [True]}])
    raw = workload("Cache", size=4, pod={"serviceAccountName": "cache"}) | {"status": {"ok": False}}
    assert (template(raw, interpreter).replicas, interpreter.dependencies(raw)) == (0, ())

    interpreter.learn(crd(v1=".spec.size"))

    assert template(raw, interpreter).replicas == 4
    assert [key.name for key in interpreter.dependencies(raw)] == ["cache"]
    assert interpreter.health(raw) == "Unhealthy"


def test_the_config_replaces_one_operation_of_a_built_in_kind():
    check = {"path": ".status.readyReplicas", "atLeast": ".spec.replicas"}
    interpreter = declared(group="apps", kind="Deployment", healthy=[check])
    live = workload(replicas=2) | {"status": {"readyReplicas": 2, "collisionCount": 1}}

    assert (Interpreter().health(live), interpreter.health(live)) == ("Unhealthy", "Healthy")
    assert template(live, interpreter).replicas == 2
    status = interpreter.reflect_status(live)
    assert (status["readyReplicas"], status["rolledOut"], "collisionCount" in status) == (2, True, False)


def test_the_config_declares_health_and_completion():
    interpreter = declared(
        healthy=[
            {"path": '.status.conditions[?(@.type=="Ready")].status', "oneOf": [True]},
            {"path": ".status.ready", "atLeast": ".spec.size"},
        ],
        finished=[{"path": ".status.phase", "oneOf": ["Done", "Failed"]}],
    )

    def cache(**status):
        return obj("Cache", {"generation": 2}, spec={"size": 2}, status={"conditions": [holds("Ready")], **status})

    assert interpreter.health(cache(ready=2)) == "Healthy"
    for lacking in (cache(ready=1), cache(ready=2, conditions=[]), cache(ready=2, observedGeneration=1)):
        assert interpreter.health(lacking) == "Unhealthy"
    assert [interpreter.is_finished(cache(phase=phase)) for phase in ("Done", "Running")] == [True, False]


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        ({"replicas": ".spec.sets[0].size"}, "must name one field"),
        ({"replicas": "spec.size"}, "cannot read the path"),
        ({"apiVersion": "example.io/v1"}, "exactly one of apiVersion and group"),
        ({"healthy": [{"path": ".status.ok"}]}, "exactly one of oneOf and atLeast"),
        ({"replica": ".spec.size"}, "Extra inputs"),
    ],
)
def test_a_bad_rule_is_refused(rule, complaint):
    with pytest.raises(ValidationError, match=complaint):
        declared(**rule)


def test_a_group_under_k8s_io_is_built_in_only_if_the_api_server_serves_it():
    assert not Interpreter().lacks_rule("networking.k8s.io", "Ingress")
    assert Interpreter().lacks_rule("gateway.networking.k8s.io", "HTTPRoute")
