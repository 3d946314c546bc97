import asyncio
import json
import os
from contextlib import suppress
from pathlib import Path

import aiohttp
import pytest

from karmada_py.kube.client import Client
from karmada_py.kube.connection import Connection
from karmada_py.kube.errors import KubeError
from tests.support.sandbox.programs import program
from tests.support.tls_servers import ROOT, Servers, encoded, pem


@pytest.fixture(scope="session")
def kubectl():
    return program("kubectl")


@pytest.fixture
async def servers(tmp_path, monkeypatch, kubectl):
    """Also moves into an empty home, with no proxy, where KUBECONFIG names the file `config`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBECONFIG", "config")
    monkeypatch.setattr("karmada_py.kube.kubeconfig.DEFAULT_FILE", "~/.kube/config")
    for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    async with Servers(tmp_path) as started:
        # Without this, kubectl tries localhost:8080 when a kubeconfig selects nothing.
        monkeypatch.setenv("KUBERNETES_MASTER", f"https://127.0.0.1:{started.plain_port}")
        yield started


@pytest.fixture
def write(servers):
    """Writes a kubeconfig whose cluster, user and context all have one name."""

    def write(path="config", name="a", cluster=None, user=None, **top):
        trusted = {"server": servers.url, "certificate-authority-data": encoded(pem(ROOT))}
        config = {
            "current-context": name,
            "clusters": [{"name": name, "cluster": trusted | (cluster or {})}],
            "users": [{"name": name, "user": {"token": name} if user is None else user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        }
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(json.dumps(config | {key.replace("_", "-"): value for key, value in top.items()}))

    return write


@pytest.fixture
def ask_kubectl(kubectl):
    async def ask(*flags, stdin=asyncio.subprocess.DEVNULL):
        # Unlike `get --raw`, `version` keeps the path of the server's address.
        process = await asyncio.create_subprocess_exec(
            kubectl, "version", *flags, stdin=stdin, stdout=asyncio.subprocess.DEVNULL
        )
        await process.wait()

    return ask


@pytest.fixture
def agreed(servers, ask_kubectl):
    """What the servers saw of a request, having checked that it is the same from kubectl, our client and kopf's."""

    async def client(connection):
        async with Client(connection) as client:
            await client.get_json("/version")

    async def session(connection):
        async with connection.session() as session, session.get(f"{connection.server}/version"):
            pass

    async def agreed(**flags):
        servers.seen.clear()
        await ask_kubectl(*(f"--{name}={value}" for name, value in flags.items()))
        expected = dict(servers.seen)
        for ask in (client, session):
            servers.seen.clear()
            with suppress(KubeError, aiohttp.ClientError):
                await ask(await Connection.load(**flags))
            assert servers.seen == expected, f"our {ask.__name__} differs from kubectl"
        return expected

    return agreed
