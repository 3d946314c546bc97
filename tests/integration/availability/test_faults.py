"""The whole operator, while its API server or the way there fails."""

import random

import pytest

from tests.support.chaos import faults
from tests.support.chaos.invariants import InvariantBroken
from tests.support.chaos.workloads import BINDINGS, Strategy
from tests.support.harness import eventually

RIDDEN_OUT = {
    "expired watches": faults.watches_expired,
    "silent connections": faults.connections_silent,
    "429": lambda rig: faults.throttled(rig, random.Random(1), times=16),
    "5xx": lambda rig: faults.server_errors(rig, random.Random(1), times=16),
    "expired token": faults.token_expired,
    "API server restarted": faults.api_server_restarted,
}


def processes(rig):
    return [replica.process for replica in rig.replicas]


@pytest.mark.parametrize("fault", RIDDEN_OUT)
def test_a_burst_is_placed_and_no_replica_restarts(rig, scene, fault):
    before = processes(rig)
    with RIDDEN_OUT[fault](rig):
        scene.burst()
    scene.add("afterwards", Strategy.EVEN)
    rig.check()
    assert processes(rig) == before


def test_another_writer_of_the_same_bindings_loses_nothing_either(rig, scene):
    with faults.rival_writer(rig, times=8) as notes:
        scene.burst()
    rig.check()
    noted = [each for each in rig.host.list(*BINDINGS) if rig.host.path(each) in notes]
    assert {faults.RIVAL_NOTE in each["metadata"]["annotations"] for each in noted} == {True}


def test_members_keep_their_workloads_while_the_binding_crd_is_gone_and_when_it_is_back(rig, scene):
    deleted = scene["deleted"].template()
    with faults.binding_crd_removed(rig):
        scene.burst()
        eventually(lambda: [member.find(deleted) for member in rig.members], [None, None])
    rig.check()


def test_a_deleted_namespace_takes_its_own_workloads_and_no_others(rig, scene, bystanders):
    """Its bindings go first, and cannot be made again."""
    with faults.namespace_deleted(rig, scene.namespace):
        bystanders.add("meanwhile", Strategy.EVEN)
        eventually(lambda: rig.host.find(bystanders["meanwhile"].binding()))
    assert rig.check().keys() == {each.key for each in bystanders.workloads}


def test_the_check_notices_damage_that_the_operator_has_mended(rig, scene):
    copy = rig.members[0].get(scene["moved"].template())
    rig.members[0].delete(copy)
    with pytest.raises(InvariantBroken, match="moved: its copy on a was deleted and made again"):
        rig.check()


def test_the_check_notices_a_workload_that_should_be_gone(rig, scene):
    unwanted = rig.workloads.pop(scene["deleted"].key)
    with pytest.raises(InvariantBroken, match="deleted, yet has 1 bindings, 2 Works, 2 copies"):
        rig.check(seconds=0)
    rig.apply(unwanted)
    rig.check()
