"""A template's status, as the tools that wait on it read it."""

import itertools

import pytest

from karmada_py.workloads import helm
from karmada_py.workloads.interpreter.traits import STATUS_GUARDED
from karmada_py.workloads.manifest import member_manifest
from tests.support.builders.manifests import KINDS, holds, obj, template, workload
from tests.support.charts import of_kind, render

META = {"generation": 2, "uid": "1"}


def summed(raw, *statuses, placed=0):
    """Each status is that of one more member with the present template. None stands for one that has not reported."""
    live = member_manifest(template(raw), KINDS)
    live["metadata"]["generation"] = 1
    seen = {"observedGeneration": 1}
    reports = [None if each is None else KINDS.reflect_status(live | {"status": seen | each}) for each in statuses]
    return KINDS.aggregate_status(template(raw), dict(zip("abc", reports, strict=False)), placed=placed)


def pods(total, updated, ready):
    conditions = [holds("Available"), holds("Progressing")]
    counts = {"replicas": total, "updatedReplicas": updated, "readyReplicas": ready, "availableReplicas": ready}
    return counts | {"conditions": conditions}


def reasons(status):
    return {each["type"]: (each["status"], each.get("reason")) for each in status.get("conditions", [])}


def kubectl_and_argo_cd_stop(status, wanted):
    is_settled = status["availableReplicas"] >= status["updatedReplicas"] >= max(wanted, status["replicas"])
    return status["observedGeneration"] == 2 and is_settled


def helm_and_flux_stop(status, wanted):
    counts = {status[name] for name in ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")}
    done = {"Available": ("True", "MinimumReplicasAvailable"), "Progressing": ("True", "NewReplicaSetAvailable")}
    return status["observedGeneration"] == 2 and counts == {wanted} and reasons(status) == done


def test_every_tool_stops_waiting_exactly_when_every_duplicate_has_rolled_out():
    states = [None, *(pods(*each) for each in itertools.product(range(4), repeat=3) if each[0] >= max(each))]
    for a, b in itertools.product(states, repeat=2):
        status = summed(workload(meta=META, replicas=2), a, b, placed=4)
        is_done = all(each in (pods(2, 2, 2), pods(3, 3, 3)) for each in (a, b))
        verdicts = kubectl_and_argo_cd_stop(status, 2), helm_and_flux_stop(status, 2)
        assert (*verdicts, helm.rolled_out_replicas(status) == 2) == (is_done,) * 3, (a, b, status)
        assert status["replicas"] >= max(status["updatedReplicas"], status["readyReplicas"]), "the host would refuse it"


def test_the_surge_of_a_divided_workload_is_not_scaled():
    status = summed(workload(meta=META, replicas=4), pods(3, 1, 2), pods(2, 2, 2), placed=4)
    assert (status["replicas"], status["updatedReplicas"], status["readyReplicas"]) == (5, 3, 4)


def test_duplicates_are_scaled_only_where_that_is_asked_for():
    app, statuses = workload(meta=META, replicas=3), (pods(3, 3, 3), pods(3, 3, 2))
    assert [summed(app, *statuses, placed=placed)["readyReplicas"] for placed in (6, None)] == [2, 5]


def test_a_workload_with_no_cluster_has_rolled_out_only_if_it_has_no_replicas():
    assert [helm_and_flux_stop(summed(workload(meta=META, replicas=count)), count) for count in (0, 1)] == [True, False]


def test_the_count_of_collisions_that_the_host_wrote_stays():
    assert (
        summed(workload("StatefulSet", META) | {"status": {"collisionCount": 0}}, pods(1, 1, 1))["collisionCount"] == 0
    )


def test_a_jobs_counts_pass_no_limit_before_the_fleet_has_that_outcome():
    job = workload("Job", completions=1, backoffLimit=2)
    complete = {"succeeded": 1, "failed": 2, "conditions": [holds("Complete")]}
    failed = {"failed": 3, "conditions": [holds("Failed")]}
    statuses = [summed(job, complete, other) for other in ({"active": 1, "failed": 2}, complete, failed)]
    assert [(each["succeeded"], each["failed"]) for each in statuses] == [(0, 2), (2, 2), (0, 5)]


def test_a_jobs_counts_never_fall_to_a_limit():
    job = workload("Job", completions=1) | {"status": {"succeeded": 1}}
    assert summed(job, {"succeeded": 1}, {"active": 1})["succeeded"] == 1


def test_a_job_is_suspended_when_no_part_runs():
    suspended = {"conditions": [holds("Suspended")]}
    assert list(reasons(summed(workload("Job"), suspended, suspended))) == ["Suspended"]
    assert reasons(summed(workload("Job"), suspended, {"active": 1})) == {}


@pytest.mark.parametrize(
    ("manager", "sent"), [("kubernetes.io/job-controller",) * 2, ("example.com/fleet", None), (None, None)]
)
def test_only_the_members_own_job_controller_is_named_there(manager, sent):
    manifest = member_manifest(template(workload("Job", managedBy=manager)), KINDS)
    assert manifest["spec"].get("managedBy") == sent
    delivered_earlier = workload("Job", managedBy="example.com/fleet")
    assert KINDS.retain(manifest, delivered_earlier)["spec"]["managedBy"] == "example.com/fleet", "it is immutable"
    cron_job = obj("CronJob") | {"spec": {"jobTemplate": {"spec": workload("Job", managedBy=manager)["spec"]}}}
    assert member_manifest(template(cron_job), KINDS)["spec"]["jobTemplate"]["spec"].get("managedBy") == sent


def test_a_cron_job_shows_the_runs_under_way():
    assert summed(obj("CronJob"), {"active": [{"name": "web-1"}]}, {})["active"] == [{"name": "web-1"}]


def test_the_first_address_waits_for_every_member_and_later_ones_do_not():
    address = {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}
    assert summed(obj("Ingress"), address, None) is None
    assert summed(obj("Ingress"), address, address) == address
    earlier = {"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}, {"ip": "192.0.2.2"}]}}}
    assert summed(obj("Ingress") | earlier, address, None) == address


def test_a_disruption_budget_is_as_tight_as_its_tightest_copy():
    budget = obj("PodDisruptionBudget", META)
    loose = {"conditions": [holds("DisruptionAllowed", reason="SufficientPods")]}
    tight = {"conditions": [holds("DisruptionAllowed", "False", reason="InsufficientPods")]}
    statuses = [summed(budget, loose, other) for other in (None, loose, tight)]
    assert [(each["observedGeneration"], reasons(each).get("DisruptionAllowed")) for each in statuses] == [
        (1, None),
        (2, ("True", "SufficientPods")),
        (2, ("False", "InsufficientPods")),
    ]


def test_an_autoscalers_fault_comes_first_and_names_its_cluster():
    well = {"currentReplicas": 2, "conditions": [holds("AbleToScale"), holds("ScalingActive")]}
    blind = well | {"conditions": [holds("AbleToScale"), holds("ScalingActive", "False", message="no metrics")]}
    status = summed(obj("HorizontalPodAutoscaler"), well, blind)
    assert (status["currentReplicas"], status["conditions"][0]["message"]) == (4, "b: no metrics")


def test_the_chart_guards_the_statuses_that_the_operator_takes_over():
    policies = of_kind(render(crds={"install": False}), "ValidatingAdmissionPolicy")
    [guard] = [each for each in policies if each["metadata"]["name"] == "karmada-py-templates-only"]
    resources = {name for rule in guard["spec"]["matchConstraints"]["resourceRules"] for name in rule["resources"]}
    plurals = {f"{kind.lower()}{'es' if kind.endswith('s') else 's'}/status" for _, kind in STATUS_GUARDED}
    assert {name for name in resources if name.endswith("/status")} == plurals
    assert all(KINDS.rule(*each).aggregate_status for each in STATUS_GUARDED)
