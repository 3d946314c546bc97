import pytest
from hypothesis import given
from hypothesis import strategies as st

from karmada_py.api.binding import ResourceBinding
from karmada_py.kube import errors
from karmada_py.kube.resource import NAMESPACES, Key, Resource
from karmada_py.kube.store import Store

A = Key("", "a")


def raw(version, name="a"):
    return {"metadata": {"name": name, "resourceVersion": str(version)}}


@pytest.fixture
def store():
    return new_store()


def new_store():
    return Store(NAMESPACES, lambda raw: raw["metadata"]["resourceVersion"])


def relist(store, version, *items):
    store.begin_listing(version, store.newest_version())
    for item in items:
        store.put(item)
    store.end_listing(version, {Key.of(item) for item in items})


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.data())
def test_the_last_change_wins_whatever_the_order_of_events_and_replies(exists, data):
    store = new_store()
    steps = [(store.put, raw(n)) if there else (store.remove, A, n) for n, there in enumerate(exists, 1)]
    steps += [(store.observe, raw(n)) for n, there in enumerate(exists, 1) if there]
    for step, *arguments in data.draw(st.permutations(steps)):
        step(*arguments)
    assert store.get(A) == (str(len(exists)) if exists[-1] else None)


def test_a_listing_keeps_what_we_created_while_it_was_under_way(store):
    store.begin_listing(5, store.newest_version())
    store.observe(raw(6))
    store.end_listing(5, set())
    assert store.get(A) == "6"


def test_a_late_reply_about_an_object_that_no_listing_ever_had_is_ignored(store):
    relist(store, 9)
    store.observe(raw(6))
    assert store.get(A) is None


def test_a_late_reply_is_ignored_even_after_its_deletion_is_forgotten(store):
    for version in range(2, 5000):
        store.remove(Key("", "a" if version == 2 else str(version)), version)
    store.observe(raw(1))
    assert store.get(A) is None


def test_a_server_restored_from_a_backup_is_believed(store):
    relist(store, 100, raw(90), raw(95, "b"))
    relist(store, 50, raw(40))
    store.observe(raw(51, "c"))
    assert list(store.values()) == ["40", "51"]


def test_versions_that_are_not_numbers_leave_it_to_the_watch(store):
    store.put(raw("x"))
    store.put(raw("y"))
    store.observe(raw("x"))
    assert store.get(A) == "y"
    store.remove(A, 0)
    assert store.get(A) is None


def test_a_failing_subscriber_does_not_keep_a_change_from_the_others(store):
    heard = []
    store.subscribe(lambda *_: 1 / 0)
    store.subscribe(lambda *change: heard.append(change))
    store.put(raw(1))
    assert heard == [(A, None, "1")]


def test_an_unreadable_object_is_explained_by_its_field_and_forgotten_when_deleted():
    store = Store(Resource.of(ResourceBinding), ResourceBinding.model_validate)
    resource = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"}
    store.put(raw(1) | {"spec": {"resource": resource, "replicas": "secret"}})
    assert store.unreadable[A].message.startswith("spec.replicas: ")
    assert "secret" not in store.unreadable[A].message
    relist(store, 2)
    assert store.unreadable == {}


def test_a_refusal_just_after_an_outage_is_logged_only_if_it_lasts(caplog, monkeypatch):
    store, refusal = Store(NAMESPACES, dict), errors.Forbidden("forbidden", 403, {})
    for now, error in [(0, errors.Unreachable("no answer")), (20, refusal), (21, refusal)]:
        monkeypatch.setattr("time.monotonic", lambda now=now: now)
        store.report(error)
    assert (caplog.messages, store.error) == (["no answer; retrying"], refusal)
    monkeypatch.setattr("time.monotonic", lambda: 31)
    store.report(refusal)
    assert caplog.messages[1:] == ["forbidden; retrying"]
