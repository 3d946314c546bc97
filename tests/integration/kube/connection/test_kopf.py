"""kopf has a thread and a connection of its own, and must still connect as the rest of the operator does."""

import asyncio

import pytest

from karmada_py.api.config import OperatorConfig
from karmada_py.kube.client import Client
from karmada_py.kube.connection import Connection
from karmada_py.manager.context import ControllerContext
from karmada_py.manager.kopf.runtime import KopfRuntime
from tests.support.harness import until
from tests.support.tls_servers import INTERMEDIATE, NAME, encoded, pem


@pytest.mark.parametrize("proxy", ["http://{http}", "socks5://{socks}"])
async def test_kopf_impersonates_and_goes_through_the_proxy(servers, write, agreed, monkeypatch, proxy):
    cluster = {"server": f"https://{NAME}", "certificate-authority-data": encoded(f"# é\n{pem(INTERMEDIATE)}")}
    write(cluster=cluster, user={"token": "t", "as": "alice", "as-groups": ["dev", "ops"]})
    monkeypatch.setenv("HTTPS_PROXY", proxy.format(**servers.proxies))
    expected = await agreed()
    assert {"proxy", "impersonate-user", "impersonate-group"} <= expected.keys()

    servers.seen.clear()
    async with Client(await Connection.load()) as client:
        host = ControllerContext(client, OperatorConfig())
        KopfRuntime(host)
        running = asyncio.create_task(host.run())
        try:
            await until(lambda: {name: value for name, value in servers.seen.items() if name != "at"}, expected)
        finally:
            running.cancel()
            await asyncio.wait([running])
