import copy
from datetime import datetime, timedelta, timezone

import pytest
from pydantic import ValidationError

from karmada_py.api import keys
from karmada_py.api.binding import ResourceBinding, ResourceBindingStatus, TargetCluster
from karmada_py.api.cluster import Cluster
from karmada_py.api.errors import describe
from karmada_py.api.meta import ObjectMeta
from karmada_py.api.override import OverridePolicy
from karmada_py.api.policy import ClusterPropagationPolicy, PropagationPolicy
from tests.support.builders.policy_cases import failover, override, placement, propagation

RESOURCE = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}


def test_a_binding_survives_a_round_trip_with_the_fields_of_a_newer_karmada():
    raw = {
        "apiVersion": "work.karmada.io/v1alpha2",
        "kind": "ResourceBinding",
        "metadata": {"name": "web-deployment", "creationTimestamp": "2026-01-02T03:04:05Z"},
        "spec": {
            "resource": RESOURCE,
            "conflictResolution": "Abort",
            "clusters": [{"name": "a", "replicas": 2, "colour": {"shades": [0, None, ""]}}],
            "placement": {"clusterAffinity": {"labelSelector": {}}, "clusterTolerations": [{"tolerationSeconds": 0}]},
            "suspension": {"scheduling": False},
            "gravity": 0,
        },
        "status": {"conditions": [{"type": "Scheduled", "status": "True", "reason": "Success", "message": ""}]},
    }
    assert ResourceBinding.model_validate(raw).to_json() == raw


def test_empty_values_are_left_out():
    assert TargetCluster(name="a", replicas=0).to_json() == {"name": "a"}
    assert ObjectMeta(name="", labels={}, finalizers=()).to_json() == {}


def test_null_reads_as_absent_and_the_input_is_not_changed():
    raw = {"metadata": {"labels": {"a": None}}, "spec": {"resource": RESOURCE, "clusters": None}, "status": None}
    before = copy.deepcopy(raw)
    assert ResourceBinding.model_validate(raw) == ResourceBinding.model_validate({"spec": {"resource": RESOURCE}})
    assert raw == before


def test_times_are_written_in_utc_to_the_second():
    moment = datetime(2026, 1, 1, 1, 30, 0, 999, timezone(timedelta(hours=2)))
    status = ResourceBindingStatus().replace(last_scheduled_time=moment)
    assert status.to_json() == {"lastScheduledTime": "2025-12-31T23:30:00Z"}


def test_managed_fields_are_not_held():
    assert ObjectMeta.model_validate({"name": "a", "managedFields": [{"manager": "kubectl"}]}) == ObjectMeta(name="a")


@pytest.mark.parametrize(
    ("spec", "line"),
    [
        ({"resource": None}, "spec.resource: is required"),
        ({"clusters": {}}, "spec.clusters: must be a list"),
        ({"clusters": [None, 3]}, "spec.clusters[0]: must be a mapping (and 1 more)"),
        ({"conflictResolution": "abort"}, "spec.conflictResolution: must be 'Abort' or 'Overwrite'"),
        ({"replicas": 2**31}, "spec.replicas: must be less than or equal to 2147483647"),
        (
            {"replicaRequirements": {"resourceRequest": {"cpu": "2 cores"}}},
            "spec.replicaRequirements.resourceRequest.cpu: '2 cores' is not a quantity such as 500m, 2 or 1Gi",
        ),
    ],
)
def test_an_unreadable_object_is_described_by_its_field(spec, line):
    with pytest.raises(ValidationError) as caught:
        ResourceBinding.model_validate({"spec": {"resource": RESOURCE} | spec})
    assert describe(caught.value) == line


def test_a_placement_gets_the_defaults_of_karmadas_webhook():
    raw = placement("replicaScheduling: {}, spreadConstraints: [{minGroups: 0}, {spreadByLabel: rack}]")
    assert PropagationPolicy.model_validate(raw).spec.placement.to_json() == {
        "replicaScheduling": {"replicaSchedulingType": "Divided", "replicaDivisionPreference": "Weighted"},
        "spreadConstraints": [{"spreadByField": "cluster", "minGroups": 1}, {"spreadByLabel": "rack", "minGroups": 1}],
    }


@pytest.mark.parametrize(("text", "seconds"), [("", 600), ("gracePeriodSeconds: 5", 5), ("purgeMode: Never", None)])
def test_only_a_graceful_failover_gets_a_grace_period(text, seconds):
    assert PropagationPolicy.model_validate(failover(text)).spec.failover.application.grace_period_seconds == seconds


@pytest.mark.parametrize(
    ("model", "namespace"), [(PropagationPolicy, "shop"), (OverridePolicy, "shop"), (ClusterPropagationPolicy, "")]
)
def test_a_namespaced_policy_selects_in_its_own_namespace(model, namespace):
    policy = model.model_validate({"metadata": {"namespace": "shop"}, "spec": propagation("")["spec"]})
    assert (policy.kind, policy.spec.resource_selectors[0].namespace) == (model.__name__, namespace)


def test_the_permanent_id_is_karmadas_label_or_else_the_uid():
    policy = PropagationPolicy.model_validate(propagation("") | {"metadata": {"uid": "uid"}})
    labelled = policy.replace(metadata=ObjectMeta(uid="uid", labels={keys.POLICY_ID: "label"}))
    assert (policy.permanent_id, labelled.permanent_id) == ("uid", "label")


def test_the_older_override_form_reads_as_one_rule_and_keeps_an_empty_value():
    rule = "targetCluster: {exclude: [a]}, overriders: {plaintext: [{path: /a, operator: add, value: 0}]}"
    older = override(rule)
    assert [each.to_json() for each in OverridePolicy.model_validate(older).spec.rules] == [older["spec"]]


def test_a_clusters_single_zone_becomes_its_zones():
    assert Cluster.model_validate({"spec": {"zone": "a"}}).spec.zones == ("a",)


def test_a_clusters_acronyms_are_spelt_as_karmada_does():
    spec = Cluster.model_validate({"spec": {"proxyURL": "url", "insecureSkipTLSVerification": True}}).spec
    assert (spec.proxy_url, spec.insecure_skip_tls_verification) == ("url", True)
