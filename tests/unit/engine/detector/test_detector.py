from karmada_py.api import keys
from karmada_py.api.binding import BindingSuspension, ClusterResourceBinding, TargetCluster
from karmada_py.engine.detector import build_binding, claim_of
from tests.support.builders.policies import LABELLED, NAMED, detect, policy, target, web

PLACED = (TargetCluster(name="a", replicas=2),)


def placed(subject, holder, **spec):
    binding = build_binding(subject, holder, None)
    return binding.replace(spec=binding.spec.replace(clusters=PLACED, **spec))


def test_a_new_binding_has_the_claim_the_template_and_the_policy():
    holder = policy(
        meta={"uid": "9"},
        propagateDeps=True,
        schedulePriority={"priorityClassSource": "KubePriorityClass", "priorityClassName": "high"},
        placement={
            "workloadAffinity": {"affinity": {"groupByLabelKey": "app"}, "antiAffinity": {"groupByLabelKey": "x"}}
        },
    )
    binding = detect(web(resourceVersion="5"), holder, priority_classes={"high": 100}).binding
    meta = binding.metadata
    assert (meta.name, meta.labels[keys.POLICY_ID], meta.finalizers) == ("web-deployment", "9", ())
    assert str(claim_of(binding)) == "PropagationPolicy shop/p"
    assert [(owner.uid, owner.controller) for owner in meta.owner_references] == [("1", True)]
    identity = {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "shop", "name": "web"}
    assert binding.spec.to_json() == {
        "resource": {**identity, "uid": "1", "resourceVersion": "5"},
        "replicas": 2,
        "replicaRequirements": {"resourceRequest": {"cpu": "1"}},
        "placement": holder.spec.placement.to_json(),
        "propagateDeps": True,
        "schedulerName": "default-scheduler",
        "conflictResolution": "Abort",
        "schedulePriority": {"priority": 100},
        "workloadAffinityGroups": {"affinityGroup": "app=web"},
    }


def test_a_cluster_scoped_template_gets_a_cluster_binding():
    binding = detect(web(namespace=""), policy(namespace="")).binding
    assert type(binding) is ClusterResourceBinding
    assert binding.metadata.labels.keys() == {keys.CLUSTER_POLICY_ID, keys.CLUSTER_BINDING_ID}


def test_only_a_change_by_the_user_causes_a_write():
    existing = placed(web(resourceVersion="5"), policy())
    assert build_binding(web(resourceVersion="6"), policy(), existing) is existing
    edited = build_binding(web(resourceVersion="7", annotations={"a": "b"}), policy(), existing)
    assert edited.spec.resource.resource_version == "7"


def test_a_refresh_leaves_alone_what_is_not_the_detectors():
    suspension = BindingSuspension(scheduling=True, dispatching=True)
    existing = placed(web(), policy(namespace=""), suspension=suspension, fromTheFuture=1)
    binding = detect(web(3), policy(to="b"), existing=existing).binding
    spec = binding.spec.to_json()
    assert (target(binding), spec["replicas"], binding.spec.clusters) == ("b", 3, PLACED)
    assert (spec["suspension"], spec["fromTheFuture"]) == ({"scheduling": True}, 1)
    assert binding.metadata.labels.keys() == {keys.POLICY_ID, keys.BINDING_ID}
    assert keys.CLUSTER_POLICY_NAME not in binding.metadata.annotations


def test_a_restored_template_and_policy_keep_binding_claim_and_placement():
    existing = placed(web(), policy(meta={"uid": "old"}))
    binding = detect(web(uid="2"), policy(meta={"uid": "new"}), policy("better", NAMED), existing=existing).binding
    assert (claim_of(binding).name, binding.spec.clusters, binding.spec.resource.uid) == ("p", PLACED, "2")
    assert [owner.uid for owner in binding.metadata.owner_references] == ["2"]
    assert binding.metadata.labels == existing.metadata.labels | {keys.POLICY_ID: "new"}


def test_honours_the_claim_that_karmada_left_on_the_template():
    found = detect(web(annotations={keys.CLUSTER_POLICY_NAME: "old"}), policy(), policy("old", namespace=""))
    assert found.match.winner.metadata.name == "old"


def test_a_template_relabelled_out_of_its_policy_keeps_running():
    existing = placed(web(), policy(selector=LABELLED))
    found = detect(web(labels={}), policy(selector=LABELLED), existing=existing)
    assert (claim_of(found.binding), found.binding.spec) == (None, existing.spec)
    assert found.binding.metadata.labels.keys() == {keys.BINDING_ID}
    assert found.why_not == "no policy selects it"


def test_waits_for_what_the_winner_names_without_trying_the_runner_up():
    policies = policy(dependentOverrides=["mirror"]), policy("z")
    found = detect(web(), *policies)
    assert (found.binding, found.blocked) == (None, True)
    assert found.why_not == "PropagationPolicy shop/p waits for OverridePolicy mirror"
    assert detect(web(), *policies, override_exists=lambda *key: key == ("shop", "mirror")).binding
    urgent = policy(schedulePriority={"priorityClassSource": "KubePriorityClass", "priorityClassName": "high"})
    assert detect(web(), urgent).why_not.endswith("waits for PriorityClass high")


def test_a_taken_name_gets_a_suffix_that_the_binding_then_keeps():
    first = detect(web(), policy(), binding_exists=lambda *key: key == ("shop", "web-deployment")).binding
    assert first.metadata.name.startswith("web-deployment-")
    assert detect(web(), policy(), existing=first).binding == first


def test_a_terminating_template_is_not_bound():
    assert detect(web(deletionTimestamp="2030-01-01T00:00:00Z"), policy()).binding is None
