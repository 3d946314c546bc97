import asyncio
from contextlib import asynccontextmanager

import pytest

from karmada_py.kube.events import EventRecorder, Subject
from tests.support.builders.kube import config_map
from tests.support.harness import ref, until
from tests.support.proxy import refusal

VOLUME = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/data"}}


@pytest.fixture
def subject(plane, namespace):
    return Subject.of(plane.create(config_map(namespace, "a")))


@pytest.fixture
def sent(plane, namespace):
    def messages():
        events = sorted(plane.list("v1", "Event", namespace), key=lambda each: int(each["metadata"]["resourceVersion"]))
        return [event["message"] for event in events]

    return messages


@asynccontextmanager
async def sending(recorder):
    task = asyncio.create_task(recorder.run())
    yield
    task.cancel()


async def drain(recorder):
    async with sending(recorder):
        await until(lambda: recorder.pending, 0)


async def test_events_show_in_kubectl_describe(client, plane, namespace, subject):
    role = plane.create(ref("rbac.authorization.k8s.io/v1", "ClusterRole", f"odd:{namespace}"))
    volume = plane.create(ref("v1", "PersistentVolume", namespace) | {"spec": VOLUME})
    recorder = EventRecorder(client)
    for each in (subject, Subject.of(role), Subject.of(volume)):
        recorder.warning(each, "NoFit", f"no room for {each.kind}")
    await drain(recorder)

    assert "no room for ConfigMap" in plane.kubectl("describe", "configmap", "a", "-n", namespace)
    assert "no room for PersistentVolume" in plane.kubectl("describe", "pv", namespace)
    assert "no room for ClusterRole" in [event["message"] for event in plane.list("v1", "Event", "default")]
    plane.delete(volume, force=True)
    plane.delete(role)


async def test_only_a_change_is_sent(client, subject, sent):
    recorder = EventRecorder(client)
    for message, topic in [("one", ""), ("one", ""), ("other", "topic"), ("one", ""), ("two", ""), ("one", "")]:
        recorder.normal(subject, "Placed", message, topic=topic)
        await drain(recorder)
    assert sent() == ["one", "other", "two", "one"]


async def test_warnings_go_first_and_a_superseded_one_is_never_sent(client, subject, sent):
    recorder = EventRecorder(client)
    recorder.warning(subject, "NoFit", "superseded", topic="a")
    recorder.normal(subject, "Placed", "success", topic="a", droppable=True)
    recorder.normal(subject, "Claimed", "notice", topic="b")
    recorder.warning(subject, "NoFit", "warning", topic="c")
    await drain(recorder)
    assert sent() == ["warning", "notice", "success"]


async def test_a_backlog_lets_only_overdue_warnings_through_and_drops_old_successes(client, subject, sent):
    busy = [True]
    recorder = EventRecorder(client, busy=lambda: busy[0], patience=0.3, max_droppable=2)
    async with sending(recorder):
        for number in "1234":
            recorder.normal(subject, "Placed", number, topic=number, droppable=True)
        recorder.warning(subject, "NoFit", "warning")
        await until(sent, ["warning"])
        busy[0] = False
        await until(sent, ["warning", "3", "4"])


async def test_an_event_outlasts_a_server_error_but_not_a_refusal(proxy, proxied, subject, sent):
    answers = [refusal(403), refusal(500)]
    proxy.intercept = lambda _: answers.pop(0) if answers else None
    recorder = EventRecorder(proxied)
    recorder.warning(subject, "NoFit", "refused", topic="a")
    recorder.warning(subject, "NoFit", "retried", topic="b")
    await drain(recorder)
    assert sent() == ["retried"]
