"""The hub controller's side of an external etcd. No pod runs."""

from datetime import UTC, datetime, timedelta

import pytest
import yaml

from karmada_py.cli.doctor.hub import judge
from karmada_py.hub.errors import HubError
from karmada_py.hub.etcd import Entry, Etcd
from karmada_py.hub.release import Release, files_in, restarted_at
from karmada_py.hub.renewal import Renewal
from karmada_py.hub.settings import HubSettings
from karmada_py.kube.client import Client
from karmada_py.kube.connection import Connection
from karmada_py.kube.events import EventRecorder
from karmada_py.sandbox.process import Port
from tests.support.charts import of_kind, render
from tests.support.harness import ref
from tests.support.hub.etcd import ExternalEtcd


@pytest.fixture(scope="module")
def etcd(tmp_path_factory):
    with ExternalEtcd(tmp_path_factory.mktemp("etcd")) as etcd:
        yield etcd


async def test_many_and_large_keys_come_back_as_of_one_moment_and_other_prefixes_are_not_seen(etcd):
    entries = [Entry(b"%04d" % number, b"x" * (900_000 if number < 3 else 10)) for number in range(450)]
    nobody = Port()
    async with (
        Etcd([f"https://{nobody.address}", etcd.url], "/hub", etcd.tls()) as ours,
        Etcd([etcd.url], "/hub-2", etcd.tls()) as theirs,
    ):
        await theirs.put([Entry(b"a", b"b")])
        await ours.put(entries)
        reading = ours.entries()
        first = await anext(reading)
        await ours.delete(entry.key for entry in entries)
        assert [first, *[entry async for entry in reading]] == entries
        assert [entry async for entry in ours.entries()] == []
        assert [entry async for entry in theirs.entries()] == [Entry(b"a", b"b")]
    nobody.release()


async def test_the_api_server_follows_the_users_secret_and_keeps_its_files_when_that_breaks(etcd, plane, namespace):
    objects = render(
        namespace, hub={"enabled": True, "etcd": {"external": {"endpoints": [etcd.url], "secretName": "etcd"}}}
    )
    plane.create_all(of_kind(objects, "Deployment"))
    [text] = filter(None, (each["data"].get("settings.yaml") for each in of_kind(objects, "ConfigMap")))
    settings, api_server = HubSettings.model_validate(yaml.safe_load(text)), "karmada-py-hub-apiserver"

    def given():
        template = plane.get(ref("apps/v1", "Deployment", api_server, namespace))["spec"]["template"]
        return files_in(plane.get(ref("v1", "Secret", api_server, namespace)))["etcd-client.crt"], restarted_at(
            template
        )

    async with Client(await Connection.from_kubeconfig(plane.kubeconfig)) as client:
        renewal = Renewal(Release(client, namespace, settings.name), settings, EventRecorder(client))

        async def findings(days_on=0):
            status = await renewal.reconcile(now := datetime.now(UTC), is_installed=False)
            return {each.message: each.details for each in judge(status, now + timedelta(days=days_on))}

        with pytest.raises(HubError, match=f"Secret {namespace}/etcd is missing"):
            await findings()

        first = plane.apply(etcd.secret("etcd", namespace, timedelta(days=20)))
        assert "The external etcd's certificates expire soon" in await findings(days_on=16)
        assert given() == (files_in(first)["tls.crt"], "")

        second = plane.apply(etcd.secret("etcd", namespace))
        assert "The external etcd's certificates expire soon" not in await findings(days_on=16)
        certificate, restart = given()
        assert (certificate, bool(restart)) == (files_in(second)["tls.crt"], True)

        plane.patch(second, {"data": {"tls.key": first["data"]["tls.key"]}})
        [problem] = (await findings())["The hub controller cannot do all its work"]
        assert f"the external etcd's Secret {namespace}/etcd" in problem
        assert given() == (certificate, restart)
