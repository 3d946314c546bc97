"""What goes wrong on a member shows on the binding, on the policy, in an Event and in `get`, and so does its cure."""

import json

from click.testing import CliRunner

from karmada_py.cli.main import main
from tests.support.argocd import argo_health
from tests.support.harness import condition, eventually, metric, ref
from tests.support.stages.delivery import on


def verdicts(stage, template, policy):
    """The binding's reason, the policy's, and the word in `get`."""
    args = ["get", "workloads", "-ojson", "-n", stage.namespace, f"--kubeconfig={stage.host.kubeconfig}"]
    row = json.loads(CliRunner().invoke(main, args).output)["workloads"][0]
    return (
        stage.says(template, "Healthy")["reason"],
        condition(stage.host.get(policy), "Ready")["reason"],
        row["status"],
    )


def test_a_rollout_that_fails_behind_its_old_pods_is_reported_until_it_is_cured(stage):
    app, policy = stage.app(2, progressDeadlineSeconds=3), stage.policy(on("a", "b"))
    eventually(lambda: verdicts(stage, app, policy), ("Healthy", "Scheduled", "Ready"))

    stage.b.kubelets.set_outcome(lambda pod: "unready" if "bad" in pod["metadata"]["labels"] else "ready")
    stage.host.patch(app, {"spec": {"template": {"metadata": {"labels": {"bad": "yes"}}}}})
    eventually(lambda: verdicts(stage, app, policy), ("Failed", "Unhealthy", "Failed"))
    eventually(lambda: stage.health(app), {"a": "Healthy", "b": "Unhealthy"})
    message = f"b: {condition(stage.b.get(app), 'Progressing')['message']}"
    eventually(lambda: stage.says(app, "Healthy")["message"], message)
    eventually(lambda: message in stage.events("Unhealthy"))
    assert metric(stage.operator, "karmada_binding_conditions", condition="Healthy", reason="Failed") == 1
    assert [argo_health(stage.host.get(each)) for each in (stage.binding(app), policy)] == ["Degraded", "Degraded"]

    stage.b.kubelets.set_outcome("ready")
    eventually(lambda: verdicts(stage, app, policy), ("Healthy", "Scheduled", "Ready"))
    eventually(lambda: stage.events("Recovered"))
    assert argo_health(stage.host.get(stage.binding(app))) == "Healthy"


def test_a_job_that_can_create_no_pod_has_failed_until_it_can(stage):
    job, policy = stage.app(2, kind="Job", pod={"priorityClassName": "late"}), stage.policy(on("a"), "batch/v1", "Job")
    eventually(lambda: verdicts(stage, job, policy), ("Failed", "Unhealthy", "Failed"))
    assert stage.says(job, "Healthy")["message"].startswith("a: it cannot create a pod")

    late = stage.a.create(ref("scheduling.k8s.io/v1", "PriorityClass", "late") | {"value": 0})
    stage.host.patch(job, {"spec": {"parallelism": 1}})  # which also cuts the Job controller's back-off short
    eventually(lambda: verdicts(stage, job, policy), ("Healthy", "Scheduled", "Ready"))
    stage.a.delete(late)


def test_a_policy_is_not_ready_while_a_member_refuses_its_object(stage):
    stage.a.apply(ref("v1", "Namespace", stage.namespace))
    theirs = stage.a.create(stage.object("ConfigMap"))
    settings, policy = stage.create(stage.object("ConfigMap")), stage.policy(on("a"), "v1", "ConfigMap")
    eventually(lambda: verdicts(stage, settings, policy), ("NotApplied", "NotApplied", "NotApplied"))
    assert "is not ours" in condition(stage.host.get(policy), "Ready")["message"]

    stage.a.delete(theirs)
    eventually(lambda: verdicts(stage, settings, policy), ("Healthy", "Scheduled", "Ready"))


def test_a_policy_names_what_it_selects_and_may_not_propagate(stage):
    system = stage.create(ref("v1", "ConfigMap", "tuning", "kube-system"))
    spec = {"resourceSelectors": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "tuning"}], "placement": on("a")}
    policy = stage.create(ref("policy.karmada.io/v1alpha1", "ClusterPropagationPolicy", "tuning") | {"spec": spec})

    def said():
        return {each["type"]: each["reason"] for each in stage.host.get(policy)["status"]["conditions"]}

    eventually(said, {"Ready": "Excluded", "Excluded": "Excluded"})
    message = condition(stage.host.get(policy), "Excluded")["message"]
    assert message.startswith("ConfigMap kube-system/tuning: the namespace kube-system matches")
    stage.create(stage.object("ConfigMap", "tuning"))
    eventually(said, {"Ready": "Scheduled", "Excluded": "Excluded"})
    stage.host.delete(system)
    eventually(said, {"Ready": "Scheduled"})
