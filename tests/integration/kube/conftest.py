import pytest

from karmada_py.kube.client import Client
from karmada_py.kube.connection import Connection
from tests.support.proxy import FaultyProxy


@pytest.fixture
async def client(plane):
    async with Client(await Connection.load(plane.kubeconfig)) as client:
        yield client


@pytest.fixture
async def proxy(plane):
    async with FaultyProxy(plane) as proxy:
        yield proxy


@pytest.fixture
async def proxied(proxy):
    async with Client(proxy.connection) as client:
        yield client
