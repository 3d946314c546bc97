import pytest
from pydantic import ValidationError

from karmada_py.api.config.kinds import CustomKind
from karmada_py.workloads.interpreter.health import has_health_rule, health, is_finished
from karmada_py.workloads.interpreter.kinds import Kinds
from karmada_py.workloads.manifest import member_manifest
from tests.support.builders.manifests import container, holds, obj, template, workload


def crd(**paths):
    versions = [{"name": name, "subresources": {"scale": {"specReplicasPath": path}}} for name, path in paths.items()]
    return {"spec": {"group": "example.io", "names": {"kind": "Cache"}, "versions": versions}}


def declared(**rule):
    return Kinds([CustomKind.model_validate({"group": "example.io", "kind": "Cache", **rule})])


def test_a_scale_subresource_gives_replicas_and_requests_until_it_is_forgotten():
    kinds, raw = Kinds(), workload("Cache", size=4, count=9)
    assert kinds.learn(crd(v2=".spec.count", v1=".spec.size"))
    assert not kinds.learn(crd(v2=".spec.count", v1=".spec.size"))
    read = template(raw, kinds)
    assert (read.replicas, str(read.requirements.resource_request["cpu"])) == (4, "1")
    assert member_manifest(read, kinds, replicas=3)["spec"]["size"] == 3
    assert not kinds.lacks_rule("example.io", "Cache")
    assert kinds.forget(crd())
    assert template(raw, kinds).replicas == 0
    assert kinds.lacks_rule("example.io", "Cache")
    assert not kinds.lacks_rule("", "ConfigMap")


def test_the_config_outranks_the_crd():
    kinds = declared(replicas=".spec.workers.count", podTemplate=".spec.workers.pod")
    kinds.learn(crd(v1=".spec.size"))
    workers = {"count": 2, "pod": {"spec": {"containers": [container(cpu="3")]}}}
    read = template(obj("Cache", spec={"size": 9, "workers": workers}), kinds)
    assert (read.replicas, str(read.requirements.resource_request["cpu"])) == (2, "3")


def test_the_config_declares_health_and_completion():
    kinds = declared(
        healthy=[
            {"path": '.status.conditions[?(@.type=="Ready")].status', "oneOf": [True]},
            {"path": ".status.ready", "atLeast": ".spec.size"},
        ],
        finished=[{"path": ".status.phase", "oneOf": ["Done", "Failed"]}],
    )

    def cache(**status):
        return obj("Cache", {"generation": 2}, spec={"size": 2}, status={"conditions": [holds("Ready")], **status})

    assert has_health_rule("example.io", "Cache", kinds)
    assert health(cache(ready=2), kinds) == "Healthy"
    for lacking in (cache(ready=1), cache(ready=2, conditions=[]), cache(ready=2, observedGeneration=1)):
        assert health(lacking, kinds) == "Unhealthy"
    assert [is_finished(cache(phase=phase), kinds) for phase in ("Done", "Running")] == [True, False]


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
    assert not Kinds().lacks_rule("networking.k8s.io", "Ingress")
    assert Kinds().lacks_rule("gateway.networking.k8s.io", "HTTPRoute")
