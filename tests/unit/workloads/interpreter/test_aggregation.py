import pytest

from karmada_py.api.failover import StatePreservation
from karmada_py.workloads.preserved_state import StateNotPreserved, preserved_labels
from tests.support.builders.manifests import KINDS, obj, template


def test_load_balancers_are_merged_and_sorted():
    def having(*addresses):
        return {"loadBalancer": {"ingress": list(addresses)}}

    statuses = {
        "a": having({"ip": "192.0.2.1", "ports": [{"port": 80}]}),
        "b": having({"ip": "192.0.2.1", "ports": [{"port": 443}]}, {"hostname": "lb"}),
        "c": None,
    }
    merged = having({"hostname": "lb"}, {"ip": "192.0.2.1", "ports": [{"port": 80}, {"port": 443}]})
    assert KINDS.aggregate_status(template(obj("Service", spec={"type": "LoadBalancer"})), statuses) == merged
    assert KINDS.aggregate_status(template(obj("Service", spec={"type": "ClusterIP"})), statuses) is None


def test_a_claim_is_bound_only_once_it_is_bound_everywhere():
    claim, bound = template(obj("PersistentVolumeClaim")), {"phase": "Bound"}
    assert KINDS.aggregate_status(claim, {"a": bound, "b": None}) == {"phase": "Pending"}
    assert KINDS.aggregate_status(claim, {"a": bound, "b": bound}) == bound


def test_a_kind_without_a_rule_keeps_its_status():
    assert KINDS.aggregate_status(template(obj("Cache")), {"a": {"ready": 1}}) is None


def preserve(path):
    rules = StatePreservation.model_validate({"rules": [{"aliasLabelName": "state", "jsonPath": path}]})
    return preserved_labels(rules, {"job": {"id": "abc", "step": 3, "url": "s3://x"}})


def test_state_becomes_a_label():
    assert preserve("{ .job.id }-{.job.step}") == {"state": "abc-3"}


@pytest.mark.parametrize(
    ("path", "why"), [("{.job.nope}", "0 fields"), ("{.job.url}", "valid label"), ("{..id}", "read")]
)
def test_state_that_gives_no_label_is_an_error(path, why):
    with pytest.raises(StateNotPreserved, match=f"cannot preserve state: .*{why}"):
        preserve(path)
