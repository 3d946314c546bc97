"""The taints that ClusterTaintPolicies give a cluster."""

import pytest

from karmada_py.api.cluster import Cluster
from karmada_py.api.taint_policy import ClusterTaintPolicy
from karmada_py.engine.failover.taint_policies import taints_under
from tests.support.builders import cluster
from tests.support.builders.failover import NOT_READY, at, tainted

READY = [{"conditionType": "Ready", "operator": "In", "statusValues": ["True"]}]
DRAIN = {"key": "drain", "effect": "NoExecute"}


def policy(age=0, taint=DRAIN, **spec):
    metadata = {"name": "policy", "creationTimestamp": at(-age)}
    return ClusterTaintPolicy.model_validate({"metadata": metadata, "spec": {"taints": [taint], **spec}})


def taints(raw, *policies):
    return [(taint.key, taint.time_added) for taint in taints_under(policies, Cluster.model_validate(raw), at(9))]


def test_a_taint_is_added_with_its_time_and_removed_leaving_the_others():
    assert taints(tainted("a", "other"), policy(addOnConditions=READY)) == [("other", at(0)), ("drain", at(9))]
    assert taints(tainted("a"), policy(removeOnConditions=READY)) == []
    assert taints(tainted("a", effect="NoSchedule"), policy(removeOnConditions=READY)) == [("drain", at(0))]


@pytest.mark.parametrize(
    "idle",
    [
        policy(),
        policy(addOnConditions=[*READY, {"conditionType": "Absent", "operator": "NotIn", "statusValues": ["True"]}]),
        policy(addOnConditions=READY, removeOnConditions=READY),
        policy(addOnConditions=READY, targetClusters={"clusterNames": ["b"]}),
        policy(addOnConditions=READY, taint={"key": NOT_READY, "effect": "NoSchedule"}),
    ],
)
def test_policies_that_add_nothing(idle):
    assert taints(cluster("a"), idle) == []


def test_the_newest_policy_wins_and_a_disagreement_restarts_no_timer():
    assert taints(tainted("a"), policy(1, addOnConditions=READY), policy(2, removeOnConditions=READY)) == [
        ("drain", at(0))
    ]
    assert taints(tainted("a"), policy(2, addOnConditions=READY), policy(1, removeOnConditions=READY)) == []
