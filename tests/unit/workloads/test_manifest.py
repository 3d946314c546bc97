import pytest

from karmada_py.api import keys
from karmada_py.workloads.interpreter.retention import autoscaled_by
from karmada_py.workloads.manifest import member_manifest
from karmada_py.workloads.member_state import ORIGIN_ANNOTATIONS
from tests.support.builders.manifests import KINDS, obj, template, workload

TOKEN = {"type": "kubernetes.io/service-account-token"}


def test_what_ties_a_template_to_the_host_stays_there():
    meta = {
        "uid": "1",
        "finalizers": ["a/b"],
        "ownerReferences": [{"kind": "App"}],
        "labels": {"app.kubernetes.io/managed-by": "Helm", keys.POLICY_ID: "1", "app": "web"},
        "annotations": {
            "argocd.argoproj.io/tracking-id": "shop",
            "meta.helm.sh/release-name": "shop",
            "kubectl.kubernetes.io/last-applied-configuration": "{}",
            "note": "kept",
        },
    }
    manifest = member_manifest(template(workload(meta=meta) | {"status": {"replicas": 1}}), KINDS, replicas=0)
    assert manifest["metadata"].pop("annotations").keys() == {"note", *ORIGIN_ANNOTATIONS}
    assert manifest == workload(meta={"labels": {"app": "web"}}, replicas=0)


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        ("Service", {"spec": {"clusterIP": "None"}}, {"spec": {"clusterIP": "None"}}),
        ("ServiceAccount", {"secrets": [{"name": "web-token-x"}, {"name": "a"}]}, {"secrets": [{"name": "a"}]}),
        ("Secret", {**TOKEN, "data": {"token": "eA=="}}, TOKEN),
        ("ClusterRole", {"aggregationRule": {"a": 1}, "rules": [{}]}, {"aggregationRule": {"a": 1}}),
        ("PersistentVolume", {"spec": {"claimRef": {"name": "a", "uid": "1"}}}, {"spec": {"claimRef": {"name": "a"}}}),
    ],
)
def test_prunes_what_each_cluster_fills_in(kind, body, expected):
    manifest = member_manifest(template(obj(kind, **body)), KINDS)
    assert {name: value for name, value in manifest.items() if name not in obj(kind)} == expected


def test_a_members_pull_secrets_stay_beside_ours():
    ours, live = (obj("ServiceAccount", imagePullSecrets=[{"name": name}]) for name in ("ours", "theirs"))
    assert KINDS.retain(ours, live)["imagePullSecrets"] == [{"name": "theirs"}, {"name": "ours"}]
    assert ours["imagePullSecrets"] == [{"name": "ours"}]


def test_a_bound_claim_keeps_its_volume():
    ours, live = (obj("PersistentVolumeClaim", spec={"volumeName": name}) for name in ("ours", "theirs"))
    assert KINDS.retain(ours, live) == live


def test_finds_what_autoscalers_scale():
    hpa = obj(
        "HorizontalPodAutoscaler",
        spec={"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}},
    )
    assert autoscaled_by([hpa]) == {template(workload()).key}


def test_a_pull_secret_that_the_template_drops_goes_and_the_members_own_stays():
    def account(*names):
        return obj("ServiceAccount", {"labels": {keys.MANAGED: "true"}}, imagePullSecrets=[{"name": n} for n in names])

    live = KINDS.retain(account("old"), None)
    live["imagePullSecrets"].append({"name": "local"})

    assert KINDS.retain(account("new"), live)["imagePullSecrets"] == [{"name": "local"}, {"name": "new"}]
    assert KINDS.retain(account(), live)["imagePullSecrets"] == [{"name": "local"}]


def test_a_move_raises_an_autoscaled_count_only_once():
    ordered = workload(meta={"annotations": {keys.SCALE_TO: "20"}}, replicas=20)
    lowered = workload(meta={"annotations": {keys.SCALE_TO: "20"}}, replicas=9)

    assert KINDS.retain(ordered, workload(replicas=8), autoscaled=True)["spec"]["replicas"] == 20
    assert KINDS.retain(ordered, workload(replicas=25), autoscaled=True)["spec"]["replicas"] == 25
    assert KINDS.retain(ordered, lowered, autoscaled=True)["spec"]["replicas"] == 9
