"""What quotas do to real members."""

import pytest

from tests.support.builders import DYNAMIC, deployment, policy
from tests.support.builders.quotas import elastic, federated
from tests.support.harness import condition, consistently, eventually, join, metric, ref
from tests.support.stages.delivery import CONFIG, CONTROLLERS, WORKS
from tests.support.stages.placement import Stage


@pytest.fixture(scope="module")
def operator(start_module_operator):
    quotas = {"reclaim": True, "reclaimDelaySeconds": 2}
    return start_module_operator(f"{CONTROLLERS},quota", config=CONFIG | {"quotas": quotas, "reservationSeconds": 1})


@pytest.fixture(scope="module")
def member(plane, take_members, operator):
    (member,) = take_members(1)
    join(plane, member)
    return member


def test_static_assignments_come_and_go_as_resource_quotas(plane, member, namespace):
    on_member = ref("v1", "ResourceQuota", "cap", namespace)
    quota = plane.create(federated(namespace, {"cpu": 10, "services": 3}, a={"cpu": 4, "services": 3}, gone={"cpu": 1}))
    eventually(lambda: member.get(on_member)["spec"]["hard"], {"cpu": "4", "services": "3"})
    said = {"hard": {"cpu": "4", "services": "3"}, "used": {"cpu": "0", "services": "2"}}
    member.patch_status(on_member, said)
    eventually(lambda: plane.get(quota)["status"]["aggregatedStatus"], [{"clusterName": "a", **said}])
    assert plane.get(quota)["status"]["overallUsed"] == {"services": "2"}
    events = Stage(plane, namespace).events
    eventually(lambda: "cluster gone has no ResourceQuota" in events(quota)["NotDelivered"])

    plane.patch(quota, {"spec": federated(namespace, {}, a={"cpu": 11})["spec"]})
    eventually(lambda: events(quota)["InvalidAssignments"])
    assert member.get(on_member)["spec"]["hard"]["cpu"] == "4"
    plane.patch(quota, {"spec": federated(namespace, {}, a={"cpu": 5})["spec"]})
    eventually(lambda: member.get(on_member)["spec"]["hard"], {"cpu": "5"})
    plane.delete(quota)
    eventually(lambda: (member.find(on_member), plane.list(*WORKS)), (None, []))


def test_a_template_that_outgrows_its_quota_is_not_delivered(plane, member, namespace):
    def delivered():
        return member.get(app)["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"]

    quota = plane.create(federated(namespace, {"cpu": 3}))
    plane.create(policy(namespace, DYNAMIC))
    app = plane.create(deployment(namespace, cpu=1))
    eventually(delivered, "1")
    plane.patch(app, {"spec": deployment(namespace, cpu=2)["spec"]})
    assert "used 2, asked 2, limit 3" in Stage(plane, namespace).refused("QuotaExceeded")
    consistently(delivered, "1")
    plane.patch(quota, {"spec": {"overall": {"cpu": 4}}})
    eventually(delivered, "2")
    plane.delete(app)
    eventually(lambda: member.find(app), None)


def test_borrowed_replicas_leave_the_member_and_come_back(plane, member, operator, namespace):
    def replicas(app):
        return member.get(app)["spec"]["replicas"]

    lender = plane.create(ref("v1", "Namespace", f"{namespace}-lender"))["metadata"]["name"]
    plane.create(elastic("both", max={"pods": 6}))
    for team in (namespace, lender):
        plane.create(elastic(team, [team], parent="both", min={"pods": 3}))
        plane.create(policy(team, DYNAMIC))
    borrower = plane.create(deployment(namespace, replicas=5, cpu="10m"))
    eventually(lambda: replicas(borrower), 5)
    owner = plane.create(deployment(lender, replicas=3, cpu="10m"))
    eventually(lambda: (replicas(borrower), replicas(owner)), (3, 3))
    stage = Stage(plane, namespace)
    stage.refused("QuotaExceeded")
    assert "Scaled from 5 to 3" in eventually(lambda: stage.events(stage.binding())["QuotaReclaimed"])
    assert metric(operator, "karmada_quota_reclaimed_replicas_total") == 2
    plane.delete(owner)
    eventually(lambda: (replicas(borrower), condition(stage.binding(), "Scheduled")["status"]), (5, "True"))
