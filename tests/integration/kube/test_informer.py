import pytest
from aiohttp import web

from karmada_py.kube import errors
from karmada_py.kube.client import ListOptions
from karmada_py.kube.informer import Informer
from karmada_py.kube.resource import Key, Resource
from karmada_py.kube.resumption import can_resume
from karmada_py.kube.store import Store
from tests.support.builders.kube import CONFIG_MAPS, config_map
from tests.support.harness import until
from tests.support.proxy import hang_up, refusal


@pytest.fixture
async def informer(proxy, proxied, plane, namespace, request):
    """Follows the number in each ConfigMap of the namespace, which starts with a=1 and b=2."""
    plane.create_all([config_map(namespace, "a", n="1"), config_map(namespace, "b", n="2")])
    seconds = getattr(request, "param", 60)
    informer = Informer(
        proxied, CONFIG_MAPS, lambda raw: int(raw["data"]["n"]), ListOptions(namespace), watch_seconds=seconds
    )
    informer.start()
    await informer.synced.wait()
    await until(lambda: proxy.watches, 1)
    yield informer
    informer.stop()


@pytest.fixture
def changes(informer):
    """What a subscriber hears after the replay."""
    heard = []
    informer.subscribe(lambda key, old, new: heard.append((key.name, old, new)))
    assert heard == [("a", None, 1), ("b", None, 2)]
    heard.clear()
    return heard


async def test_subscribers_hear_each_change(changes, plane, namespace):
    plane.create(config_map(namespace, "c", n="3"))
    plane.apply(config_map(namespace, "a", n="4"))
    plane.delete(config_map(namespace, "b"))
    await until(lambda: changes, [("c", None, 3), ("a", 1, 4), ("b", 2, None)])


async def test_an_expired_watch_reports_what_was_deleted_meanwhile_and_nothing_else(changes, proxy, plane, namespace):
    proxy.mute_watches()
    plane.delete(config_map(namespace, "a"))
    await proxy.fail_watches(410)
    await until(lambda: changes, [("a", 1, None)])


@pytest.mark.parametrize("informer", [1], indirect=True)
async def test_a_silent_connection_is_replaced(changes, proxy, plane, namespace):
    proxy.mute_watches()
    plane.apply(config_map(namespace, "a", n="5"))
    await until(lambda: changes, [("a", 1, 5)])


async def test_a_failing_list_deletes_nothing_and_is_reported_until_it_mends(informer, changes, proxy):
    proxy.intercept = lambda _: refusal(403)
    await proxy.fail_watches(410)
    await until(lambda: type(informer.error), errors.Forbidden)
    proxy.intercept = lambda _: None
    await until(lambda: informer.error, None)
    assert changes == []


@pytest.mark.parametrize("refuse", [hang_up, lambda _: refusal(503)], ids=["no answer", "503"])
async def test_a_refused_watch_is_resumed_without_a_listing(informer, changes, proxy, plane, namespace, refuse):
    def refuse_once(request):
        if "watch" not in request.query:
            return None
        proxy.intercept = lambda _: None
        plane.create(config_map(namespace, "c", n="3"))
        return refuse(request)

    proxy.intercept = refuse_once
    proxy.break_watches()
    await until(lambda: changes, [("c", None, 3)])
    assert sum("limit=500" in request for request in proxy.requests) == 1


@pytest.mark.parametrize(
    ("known", "resumes"),
    [
        ("the same", True),
        ("a version that has been replaced since", True),
        ("a later revision", False),
        ("an object that is not there", False),
        ("an edit that is not there", False),
        ("the deletion of an object that is there", False),
    ],
)
async def test_a_watch_is_resumed_only_if_the_server_has_the_history_that_we_saw(
    client, plane, namespace, known, resumes
):
    first = plane.create(config_map(namespace, "a"))
    later = plane.create(config_map(namespace, "b"))
    since, store = later["metadata"]["resourceVersion"], Store(CONFIG_MAPS, dict)
    store.put(first)
    match known:
        case "a version that has been replaced since":
            plane.patch(first, {"data": {"n": "1"}})
        case "a later revision":
            since += "0"
        case "an object that is not there":
            store.put({"metadata": later["metadata"] | {"name": "odd,name=here"}})
        case "an edit that is not there":
            store.put({"metadata": later["metadata"] | {"name": "a"}})
        case "the deletion of an object that is there":
            store.remove(Key.of(first), int(since))
    assert await can_resume(client, store, since, ListOptions(namespace)) == resumes


async def test_a_listing_whose_pages_expire_is_made_without_pages(proxy, proxied, plane, namespace, caplog):
    plane.create(config_map(namespace, "a"))

    def expire(request):
        if "continue" in request.query:
            return refusal(410)
        return web.json_response({"metadata": {"continue": "more"}}) if "limit" in request.query else None

    proxy.intercept = expire
    informer = Informer(proxied, CONFIG_MAPS, dict, ListOptions(namespace))
    informer.start()
    await until(informer.synced.is_set)
    informer.stop()
    assert list(informer.values()) == await proxied.list(CONFIG_MAPS, ListOptions(namespace)) != []
    assert caplog.text.count("listing again without pages") == 2


async def test_our_own_writes_show_at_once_and_their_echoes_roll_nothing_back(informer, changes, plane, namespace):
    plane.apply(config_map(namespace, "a", n="3"))
    informer.observe(plane.apply(config_map(namespace, "a", n="4")))
    assert informer.get(Key(namespace, "a")) == 4
    plane.create(config_map(namespace, "last", n="0"))
    await until(lambda: changes, [("a", 1, 4), ("last", None, 0)])


async def test_a_late_reply_does_not_resurrect_a_deleted_object(informer, plane, namespace):
    reply = plane.apply(config_map(namespace, "a", n="3"))
    plane.delete(reply)
    await until(lambda: informer.get(Key(namespace, "a")), None)
    informer.observe(reply)
    assert list(informer.values()) == [2]


async def test_an_unreadable_object_keeps_its_last_value_and_harms_no_other(informer, changes, plane, namespace):
    told = []
    informer.subscribe_unreadable(lambda key, found: told.append((key.name, found.message)))
    plane.patch(config_map(namespace, "a"), {"data": {"n": None, "m": "1"}})
    plane.apply(config_map(namespace, "b", n="3"))
    await until(lambda: changes, [("b", 2, 3)])
    assert told == [("a", "missing field 'n'")]
    assert informer.get(Key(namespace, "a")) == 1

    plane.apply(config_map(namespace, "a", n="4"))
    await until(lambda: changes[1:], [("a", 1, 4)])
    assert informer.unreadable == {}


async def test_a_stopped_informer_catches_up_when_started_again(informer, changes, proxy, plane, namespace):
    informer.stop()
    await until(lambda: proxy.watches, 0)
    plane.delete(config_map(namespace, "b"))
    informer.start()
    await until(lambda: changes, [("b", 2, None)])


async def test_a_kind_that_is_not_served_is_an_error_and_never_syncs(client):
    informer = Informer(client, Resource("example.io/v1", "Widget", "widgets", namespaced=True), dict)
    informer.start()
    await until(lambda: type(informer.error), errors.NotFound)
    informer.stop()
    assert not informer.synced.is_set()
