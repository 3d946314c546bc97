import asyncio
import time

import pytest

from karmada_py.kube.client import Client
from karmada_py.kube.connection import Connection
from karmada_py.kube.errors import Forbidden
from karmada_py.kube.leader import LeaderElection, LeadershipLost, LeaseSettings
from karmada_py.kube.resource import Key
from tests.support.builders.kube import powerless_token
from tests.support.harness import PATIENCE, ref, until
from tests.support.proxy import refusal

FOR_EVER = 3600


@pytest.fixture
def lease(namespace):
    return ref("coordination.k8s.io/v1", "Lease", "lock", namespace)


def candidate(client, lease, identity, duration=FOR_EVER, renew_deadline=FOR_EVER / 2, retry_period=0.05):
    return LeaderElection(client, LeaseSettings(Key.of(lease), duration, renew_deadline, retry_period), identity)


async def test_a_standby_takes_a_released_lease_without_waiting_for_its_next_try(client, proxy, proxied, plane, lease):
    first, second = candidate(client, lease, "first"), candidate(proxied, lease, "second", retry_period=FOR_EVER / 4)
    await first.acquire()
    waiting = asyncio.create_task(second.acquire())
    await until(lambda: proxy.watches, 1)
    assert (first.leading(), second.leading()) == (True, False)

    await first.release()
    await asyncio.wait_for(waiting, PATIENCE)

    spec = plane.get(lease)["spec"]
    assert (first.leading(), second.leading()) == (False, True)
    assert (spec["holderIdentity"], spec["leaseTransitions"], spec["leaseDurationSeconds"]) == ("second", 1, FOR_EVER)


@pytest.mark.parametrize(
    ("before", "after", "was_vacant"),
    [
        ([], [], True),
        (["acquire", "release"], [], True),
        (["acquire"], ["release"], False),
        ([], ["acquire", "release"], False),
        (["acquire", "release"], ["acquire", "release"], False),
    ],
)
async def test_a_new_leader_knows_whether_another_led_since_it_looked(client, lease, before, after, was_vacant):
    us, them = candidate(client, lease, "us"), candidate(client, lease, "them")
    for step in before:
        await getattr(them, step)()
    await us.look()
    for step in after:
        await getattr(them, step)()
    await asyncio.wait_for(us.acquire(), PATIENCE)
    assert us.was_vacant_throughout() is was_vacant


async def test_a_lease_that_nobody_renews_is_taken_by_its_own_duration_whatever_its_clock(client, plane, lease):
    record = {"holderIdentity": "dead", "leaseDurationSeconds": 1, "renewTime": "2999-01-01T00:00:00.000000Z"}
    plane.create(lease | {"spec": record})
    await asyncio.wait_for(candidate(client, lease, "us").acquire(), PATIENCE)
    assert plane.get(lease)["spec"]["holderIdentity"] == "us"


async def test_a_leader_renews_through_edits_and_steps_down_when_the_lease_is_taken(client, plane, lease):
    leader = candidate(client, lease, "us")
    await leader.acquire()
    holding = asyncio.create_task(leader.hold())
    renewed = plane.patch(lease, {"metadata": {"labels": {"edited": "yes"}}})["spec"]["renewTime"]
    await until(lambda: plane.get(lease)["spec"]["renewTime"] > renewed)

    plane.patch(lease, {"spec": {"holderIdentity": "them"}})
    with pytest.raises(LeadershipLost, match="taken by them"):
        await holding
    await leader.release()
    assert not leader.leading()
    assert plane.get(lease)["spec"]["holderIdentity"] == "them"


async def test_a_deleted_lease_still_belongs_to_its_holder(client, proxy, proxied, plane, lease):
    await candidate(client, lease, "first", retry_period=FOR_EVER / 4).acquire()
    waiting = asyncio.create_task(candidate(proxied, lease, "second").acquire())
    await until(lambda: proxy.watches, 1)
    plane.delete(lease)
    asked = len(proxy.requests)
    await until(lambda: waiting.done() or len(proxy.requests) > asked + 3)
    waiting.cancel()
    assert plane.find(lease) is None


@pytest.mark.parametrize("code", [409, 500])
async def test_a_release_that_fails_is_tried_again(proxy, proxied, plane, lease, code):
    leader, answers = candidate(proxied, lease, "us"), [refusal(code)]
    await leader.acquire()
    proxy.intercept = lambda request: answers.pop() if answers and request.method == "PUT" else None
    await leader.release()
    assert (answers, plane.get(lease)["spec"]["holderIdentity"]) == ([], "")


async def test_a_claim_that_was_applied_but_never_answered_is_released(proxy, proxied, plane, lease):
    async def swallow_the_answer(request, forward):
        if request.method == "POST":
            await forward()
            await asyncio.Future()

    proxy.hooks.append(swallow_the_answer)
    leader = candidate(proxied, lease, "us")
    claiming = asyncio.create_task(leader.acquire())
    await until(lambda: plane.find(lease) is not None)
    claiming.cancel()
    await leader.release()
    assert plane.get(lease)["spec"]["holderIdentity"] == ""


async def test_a_leader_that_cannot_renew_gives_up(proxy, proxied, lease):
    leader = candidate(proxied, lease, "us", renew_deadline=1)
    await leader.acquire()
    proxy.intercept = lambda _: refusal(500, "etcd is down")
    with pytest.raises(LeadershipLost, match="could not renew"):
        await leader.hold()
    assert not leader.leading()


async def test_a_leader_frozen_past_its_deadline_knows_before_any_task_has_run(client, lease):
    leader = candidate(client, lease, "us", renew_deadline=1)
    await leader.acquire()
    time.sleep(1)  # noqa: ASYNC251
    assert not leader.leading()


async def test_the_namespace_of_the_lease_is_created(client, plane, namespace):
    lease = ref("coordination.k8s.io/v1", "Lease", "lock", f"{namespace}-new")
    await candidate(client, lease, "us").acquire()
    assert plane.get(lease)["spec"]["holderIdentity"] == "us"


async def test_a_missing_permission_is_an_error_and_not_an_endless_wait(plane, namespace, lease):
    async with Client(
        Connection.from_token(plane.url, powerless_token(plane, namespace), ca=plane.authority)
    ) as client:
        with pytest.raises(Forbidden, match="cannot get leases"):
            await candidate(client, lease, "us").acquire()


async def test_a_standby_waits_out_a_server_that_has_yet_to_read_its_roles(client, proxy, proxied, lease):
    first, second = candidate(client, lease, "first"), candidate(proxied, lease, "second")
    await first.acquire()
    waiting = asyncio.create_task(second.acquire())
    await until(lambda: proxy.watches, 1)
    proxy.intercept, seen = lambda request: refusal(403), len(proxy.requests)
    await until(lambda: waiting.done() or len(proxy.requests) > seen + 2)
    proxy.intercept = lambda request: None
    await first.release()
    await asyncio.wait_for(waiting, PATIENCE)
    assert second.leading()
