"""The choice of a member's context, and the streams from a pod."""

import json

import pytest
from aiohttp import test_utils, web

from karmada_py.cli.inspection.contexts import Contexts, Match
from karmada_py.cli.inspection.logs import as_text
from karmada_py.cli.inspection.member import Member
from karmada_py.cli.inspection.options import Reach
from karmada_py.cli.inspection.remote_command import exit_code
from karmada_py.cli.inspection.session import MemberPod
from karmada_py.cli.inspection.streams import exec_socket, log_lines
from karmada_py.cli.membership.options import Target
from karmada_py.kube.client import Client
from karmada_py.kube.connection import Connection
from karmada_py.kube.errors import KubeError

CONTEXTS = {"host": "0", "eu": "1", "admin@eu": "1", "admin@us": "2", "viewer@us": "2", "arn:asia": "3"}


@pytest.fixture
def contexts(tmp_path):
    config = {
        "current-context": "host",
        "clusters": [{"name": n, "cluster": {"server": f"https://m{n}.invalid"}} for n in set(CONTEXTS.values())],
        "contexts": [{"name": name, "context": {"cluster": n, "user": name}} for name, n in CONTEXTS.items()],
    }
    (tmp_path / "config").write_text(json.dumps(config))
    return Contexts(Reach(Target(str(tmp_path / "config"), None), (), None, {"chosen": "viewer@us"}, 1))


@pytest.mark.parametrize(
    ("cluster", "endpoint", "match"),
    [
        ("chosen", "https://m1.invalid", Match("viewer@us", is_certain=True)),
        ("eu", "https://m1.invalid", Match("eu", is_certain=True)),
        ("asia", "M3.invalid:443/", Match("arn:asia", is_certain=True)),
        ("eu", "https://m3.invalid", Match("arn:asia", is_certain=True)),
        ("eu", "", Match("eu", is_certain=False)),
        ("asia", "https://m3.invalid/other", None),
        ("asia", "", None),
    ],
)
def test_a_context_is_found_by_flag_then_address_then_name(contexts, cluster, endpoint, match):
    assert contexts.find(cluster, endpoint) == match


def test_it_does_not_guess_between_two_users(contexts):
    with pytest.raises(KubeError, match="admin@us, viewer@us all lead to it"):
        contexts.find("us", "https://m2.invalid")


@pytest.mark.parametrize(
    ("status", "complaint"),
    [(b"", "may still be running"), (b'{"status": "Failure", "message": "no such file"}', "no such file")],
)
def test_a_command_without_an_exit_status_has_not_succeeded(status, complaint):
    with pytest.raises(KubeError, match=complaint):
        exit_code(status)


def test_a_log_line_keeps_its_tabs_and_loses_its_power_over_the_terminal():
    assert as_text("\x1b[31mé\x1b[0m\tx\x1b]0;title\x07\r".encode()) == "é\tx\\x1b]0;title\\x07"


async def test_a_stream_follows_no_redirect():
    asked = []

    async def redirect(request):
        asked.append(request.path.rpartition("/")[2])
        return web.Response(status=302, headers={"Location": "/elsewhere"})

    async with (
        test_utils.RawTestServer(redirect) as server,
        Client(Connection.from_token(str(server.make_url("")), "token")) as client,
    ):
        pod = MemberPod(Member("a", client, client), {"metadata": {"namespace": "shop", "name": "web"}})
        with pytest.raises(KubeError, match="HTTP 302"):
            await anext(log_lines(pod, {}))
        with pytest.raises(KubeError, match="HTTP 302"):
            await exec_socket(pod, {}, ()).__aenter__()
    assert asked == ["log", "exec"]
