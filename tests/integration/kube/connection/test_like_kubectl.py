"""Each case asks kubectl too. An empty result means that neither of us sent a request."""

import base64
import json
import os
import pty
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from aiohttp import web

from karmada_py.api.cluster import ClusterSpec
from karmada_py.informers.credentials import Credentials, Route
from karmada_py.kube.client import Client
from karmada_py.kube.connection import Connection
from karmada_py.kube.errors import BadCredentials, ServerError, Unreachable
from karmada_py.kube.proxies import proxy_for, server_url
from karmada_py.sandbox.process import Port
from tests.support.tls_servers import ALICE, INTERMEDIATE, NAME, NOT_LOOPBACK, ROOT, SERVER, STRANGER, encoded, key, pem

V1 = "client.authentication.k8s.io/v1"


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.mark.parametrize(
    ("listed", "winner"),
    [
        ("staging:prod", "staging"),
        ("prod:staging:prod", "prod"),
        ("empty:comment:missing::staging:prod", "staging"),
        ("undecided:prod:staging", "prod"),
        ("chooser:staging:prod", "prod"),
        ("~/staging:prod", "prod"),
        ("broken:prod", None),
        ("folder:prod", None),
        ("undecided", None),
    ],
)
async def test_the_first_current_context_wins(servers, write, agreed, monkeypatch, listed, winner):
    for name in ("staging", "prod"):
        write(name, name, {"server": f"{servers.url}/{name}"})
    write("undecided", current_context="")
    put("empty", "")
    put("comment", "# nothing yet\n")
    put("chooser", "current-context: prod\nclusters: null\n")
    put("broken", "clusters: [")
    put("folder/file", "")
    monkeypatch.setenv("KUBECONFIG", listed)
    assert await agreed() == ({"at": f"/{winner}", **bearer(winner)} if winner else {})


async def test_the_first_entry_of_a_name_wins_whole(servers, write, agreed, monkeypatch):
    write("one", user={"token": "first"}, clusters=[], contexts=[])
    write("two", cluster={"server": f"{servers.url}/two"}, user={"token": "second", "as": "admin"})
    write("three", cluster={"tls-server-name": NAME}, contexts=[{"name": "a", "context": {"cluster": "none"}}])
    monkeypatch.setenv("KUBECONFIG", "one:two:three")
    assert await agreed() == {"at": "/two", **bearer("first")}


async def test_flags_come_before_the_variable_and_that_before_the_home(write, agreed, monkeypatch):
    for path, name in [(".kube/config", "home"), ("config", "listed"), ("more", "more"), ("with:colon", "flag")]:
        write(path, name)
    monkeypatch.setenv("KUBECONFIG", "config:more")
    assert await agreed(kubeconfig="with:colon") == bearer("flag")
    assert await agreed(context="more") == bearer("more")
    assert await agreed(context="home") == {}
    monkeypatch.setenv("KUBECONFIG", "")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")  # a pod's account comes last
    assert await agreed() == bearer("home")


async def test_a_path_is_relative_to_the_file_that_gives_it(write, agreed, monkeypatch):
    write("one/config", cluster={"certificate-authority-data": "", "certificate-authority": "ca.crt"}, users=[])
    write("two/config", user={"client-certificate": "tls.crt", "client-key": "../key", "tokenFile": "token"})
    for path, text in {"one/ca.crt": pem(ROOT), "two/tls.crt": f"# é\n{pem(ALICE)}", "key": key(ALICE)}.items():
        put(path, text)
    put("two/token", "from-file\n")
    monkeypatch.setenv("KUBECONFIG", "one/config:two/config")
    assert await agreed() == {"certificate": "alice", **bearer("from-file")}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_file_from_windows_with_a_date_for_a_name(write, agreed, encoding):
    write(name="2025-01-01")
    path = Path("config")
    text = json.dumps(json.loads(path.read_text()), indent="\t").replace('"2025-01-01"', "2025-01-01")  # noqa: ASYNC240
    path.write_text(f"# é\n{text}", encoding, newline="\r\n")  # noqa: ASYNC240
    assert await agreed() == bearer("2025-01-01")


@pytest.mark.parametrize(
    ("bundle", "trusted"),
    [
        pytest.param(pem(INTERMEDIATE), True, id="an intermediate without its root"),
        pytest.param(pem(SERVER), True, id="the server's own certificate"),
        pytest.param(f"# Főtanúsítvány\n{pem(STRANGER)}# 根\n{pem(ROOT)}", True, id="comments"),
        pytest.param(pem(STRANGER).replace("MI", "AA", 1) + key(ALICE) + pem(ROOT), True, id="other blocks"),
        pytest.param(pem(ROOT).replace("\n", "\r\n"), True, id="CRLF"),
        pytest.param(pem(STRANGER), False, id="another authority"),
        pytest.param("# é", False, id="no certificate"),
        pytest.param("", False, id="the system's roots"),
    ],
)
async def test_what_a_ca_bundle_vouches_for(write, agreed, bundle, trusted):
    write(cluster={"certificate-authority-data": encoded(bundle)})
    assert await agreed() == (bearer("a") if trusted else {})


@pytest.mark.parametrize(
    ("cluster", "seen"),
    [
        ({"tls-server-name": NAME}, {"sni": NAME, **bearer("a")}),
        ({"tls-server-name": "wrong.invalid"}, {"sni": "wrong.invalid"}),
        ({"certificate-authority-data": None, "insecure-skip-tls-verify": True}, bearer("a")),
    ],
)
async def test_how_the_server_is_recognised(write, agreed, cluster, seen):
    write(cluster=cluster)
    assert await agreed() == seen


IMPERSONATION = {
    "as": "zoë",
    "as-uid": "42",
    "as-groups": ["dev", "a, b"],
    "as-user-extra": {"acme.io/50% é": ["x", "y"]},
}
IMPERSONATED = {
    "impersonate-user": "zoë",
    "impersonate-uid": "42",
    "impersonate-group": "dev + a, b",
    "impersonate-extra-acme.io%2f50%25%20%c3%a9": "x + y",
}
CERTIFICATE = {"client-certificate-data": encoded(pem(ALICE)), "client-key-data": encoded(key(ALICE))}
FAILING = {"exec": {"apiVersion": V1, "command": "false", "interactiveMode": "Never"}}
ID_TOKEN = f"e30.{encoded(json.dumps({'exp': 2**33})).rstrip('=')}.c2ln"
OIDC = {"name": "oidc", "config": {"id-token": ID_TOKEN, "client-id": "c", "idp-issuer-url": "https://127.0.0.1:1"}}


@pytest.mark.parametrize(
    ("user", "seen"),
    [
        ({"token": "t", **IMPERSONATION}, bearer("t") | IMPERSONATED),
        ({"token": "t", "as-groups": ["dev"]}, {}),
        ({"token": "t", "as-uid": "42"}, {}),
        ({"token": "t", "tokenFile": "token"}, bearer("from-file")),
        ({"token": "t", "tokenFile": "missing"}, bearer("t")),
        ({"tokenFile": "missing"}, {}),
        ({"username": "zoë", "password": "p:w"}, {"authorization": f"Basic {encoded('zoë:p:w')}"}),
        (CERTIFICATE, {"certificate": "alice"}),
        ({"auth-provider": OIDC}, bearer(ID_TOKEN)),
        ({"auth-provider": {"name": "unknown"}}, {}),
        (FAILING, {}),
        (FAILING | {"token": "t"}, bearer("t")),
        (FAILING | CERTIFICATE, {"certificate": "alice"}),
    ],
)
async def test_who_we_are(write, agreed, user, seen):
    put("token", "from-file\n")
    write(user=user)
    assert await agreed() == seen


async def test_no_credentials_cross_a_network_in_the_clear(servers, write, agreed):
    write(cluster={"server": f"http://{NOT_LOOPBACK}:{servers.plain_port}"}, user={"token": "t", "as": "bob"})
    assert await agreed() == {"impersonate-user": "bob"}


@pytest.mark.parametrize("trusted", [True, False])
async def test_an_expired_oidc_token_is_refreshed_only_at_an_issuer_that_is_trusted(servers, write, trusted):
    servers.answer = lambda: web.json_response({"token_endpoint": servers.url, "id_token": ID_TOKEN})
    config = OIDC["config"] | {"id-token": "e30.eyJleHAiOjF9.c2ln", "refresh-token": "r", "idp-issuer-url": servers.url}
    config["idp-certificate-authority-data"] = encoded(pem(ROOT)) if trusted else ""
    write(user={"auth-provider": {"name": "oidc", "config": config}})
    if trusted:
        assert (await (await Connection.load()).access()).authorization == f"Bearer {ID_TOKEN}"
    else:
        with pytest.raises(BadCredentials, match="certificate verify failed"):
            await Connection.load()
        assert servers.seen == {}


@pytest.mark.parametrize(
    ("settings", "via"),
    [
        ({"HTTPS_PROXY": "http://{http}"}, {"proxy": f"CONNECT {NAME}"}),
        ({"https_proxy": "{http}"}, {"proxy": f"CONNECT {NAME}"}),
        ({"HTTPS_PROXY": "https://{https}"}, {"proxy": f"CONNECT {NAME}"}),
        ({"HTTPS_PROXY": "http://me:p%40ss@{http}"}, {"proxy": f"CONNECT {NAME}", "proxy login": "me:p@ss"}),
        ({"HTTPS_PROXY": "socks5h://{socks}", "https_proxy": "{http}"}, {"proxy": f"SOCKS {NAME}"}),
        ({"proxy-url": "socks5://{socks}", "HTTPS_PROXY": "{http}"}, {"proxy": f"SOCKS {NAME}"}),
        ({"proxy-url": "socks5://me:p%40ss@{socks}"}, {"proxy": f"SOCKS {NAME}", "proxy login": "me:p@ss"}),
        ({"proxy-url": "http://{http}", "NO_PROXY": "*"}, {"proxy": f"CONNECT {NAME}"}),
    ],
)
async def test_the_way_through_a_proxy(servers, write, agreed, monkeypatch, settings, via):
    settings = {name: value.format(**servers.proxies) for name, value in settings.items()}
    write(cluster={"server": f"https://{NAME}", "proxy-url": settings.pop("proxy-url", None)})
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert await agreed() == {"sni": NAME, **via, **bearer("a")}


@pytest.mark.parametrize(("scheme", "kind", "verb"), [("http", "http", "CONNECT"), ("socks5", "socks", "SOCKS")])
@pytest.mark.parametrize(("name", "seen"), [("other.invalid", bearer("a")), ("wrong.invalid", {})])
async def test_the_server_is_verified_behind_a_proxy(servers, write, agreed, scheme, kind, verb, name, seen):
    write(cluster={"proxy-url": f"{scheme}://{servers.proxies[kind]}", "tls-server-name": name})
    assert await agreed() == {"proxy": f"{verb} 127.0.0.1", "sni": name, **seen}


@pytest.mark.parametrize(
    ("host", "variables", "proxied"),
    [
        ("127.0.0.1", {}, False),
        (NOT_LOOPBACK, {"NO_PROXY": "10.0.0.0/8,0.0.0.0:1,.0"}, True),
        (NOT_LOOPBACK, {"NO_PROXY": "x, 0.0.0.0/8"}, False),
        (NOT_LOOPBACK, {"no_proxy": "0.0.0.0:{port}"}, False),
        (NOT_LOOPBACK, {"NO_PROXY": "*"}, False),
        (NOT_LOOPBACK, {"HTTPS_PROXY": "", "HTTP_PROXY": "{http}", "ALL_PROXY": "{http}"}, False),
    ],
)
async def test_addresses_that_bypass_the_proxy(servers, write, agreed, monkeypatch, host, variables, proxied):
    write(cluster={"server": f"https://{host}:{servers.port}"})
    for name, value in ({"HTTPS_PROXY": "{http}"} | variables).items():
        monkeypatch.setenv(name, value.format(port=servers.port, **servers.proxies))
    assert await agreed() == bearer("a") | ({"proxy": f"CONNECT {host}"} if proxied else {})


UNRESOLVABLE = f"{'x' * 64}.{NAME}"
"""No DNS query can carry so long a label, so kubectl's direct attempt ends before it leaves this machine."""


@pytest.mark.parametrize(
    ("no_proxy", "proxied"),
    [
        (UNRESOLVABLE, False),
        ("CORP.invalid", False),
        (".corp.invalid", False),
        ("*.corp.invalid:443", False),
        (f".{UNRESOLVABLE},orp.invalid,corp.invalid:6443,api.*,127.0.0.0/8", True),
    ],
)
async def test_names_that_bypass_the_proxy(servers, write, ask_kubectl, monkeypatch, no_proxy, proxied):
    write(cluster={"server": f"https://{UNRESOLVABLE}"})
    monkeypatch.setenv("HTTPS_PROXY", servers.proxies["http"])
    monkeypatch.setenv("NO_PROXY", no_proxy)
    await ask_kubectl()
    ours = proxy_for(server_url(f"https://{UNRESOLVABLE}"), None, os.environ)
    assert ("proxy" in servers.seen, ours is not None) == (proxied, proxied)


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_proxy_that_is_down_is_named_without_its_password(servers, scheme):
    port = Port()
    async with Client(Connection.from_token(servers.url, "t", proxy=f"{scheme}://me:hunter2@{port.address}")) as client:
        with pytest.raises(Unreachable, match=f"the proxy {port.address} failed") as raised:
            await client.get_json("/version")
    port.release()
    assert "hunter2" not in str(raised.value)


def plugin(script="", status=None, version=V1, **settings):
    """A user whose plugin, `kube/bin/login`, runs `script` and then prints `status`."""
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status or {"token": "issued"}})
    put("kube/bin/login", f"#!/bin/sh\n{script}\n/bin/cat <<END\n{answer}\nEND\n")
    Path("kube/bin/login").chmod(0o755)
    return {"exec": {"apiVersion": V1, "command": "kube/bin/login", "interactiveMode": "IfAvailable"} | settings}


async def test_a_plugin_is_found_beside_the_kubeconfig_or_on_our_path(write, agreed, monkeypatch, tmp_path):
    env = [{"name": "WHO", "value": "me"}, {"name": "PATH", "value": "/nowhere"}]
    monkeypatch.setenv("PATH", f"{tmp_path}/kube/bin:{os.environ['PATH']}")
    for command in ("./bin/login", "bin/login", "login"):
        write("kube/config", user=plugin(status={"token": "$WHO-$1"}, command=command, args=["a b"], env=env))
        assert await agreed(kubeconfig="kube/config") == bearer("me-a b")


@pytest.mark.parametrize(
    ("settings", "seen"),
    [
        (
            {"status": {"token": "t", "clientCertificateData": pem(ALICE), "clientKeyData": key(ALICE)}},
            {"certificate": "alice", **bearer("t")},
        ),
        ({"status": {"clientCertificateData": pem(ALICE)}}, {}),
        ({"status": {"token": ""}}, {}),
        ({"version": f"{V1}beta1"}, {}),
        ({"script": "echo hello"}, {}),
        ({"interactiveMode": "Always"}, {}),
    ],
)
async def test_what_a_plugin_may_answer(write, agreed, settings, seen):
    write(user=plugin(**settings))
    assert await agreed() == seen


@pytest.mark.parametrize("provide", [True, False])
async def test_what_a_plugin_is_told_and_that_its_words_are_shown(servers, write, agreed, capfd, provide):
    put("ca.crt", pem(ROOT))
    cluster = {
        "certificate-authority-data": None,
        "certificate-authority": "ca.crt",
        "tls-server-name": NAME,
        "proxy-url": f"http://{servers.proxies['http']}",
        "extensions": [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": ["x", 1]}}],
    }
    write(cluster=cluster, user=plugin('echo "told $KUBERNETES_EXEC_INFO" >&2', provideClusterInfo=provide))
    await agreed()
    told = [json.loads(line[5:]) for line in capfd.readouterr().err.splitlines() if line.startswith("told ")]
    assert told == [told[0]] * 3
    if provide:
        assert base64.b64decode(told[0]["spec"]["cluster"]["certificate-authority-data"]).decode() == pem(ROOT)
    else:
        assert told[0]["spec"] == {"interactive": False}


@pytest.mark.parametrize(("mode", "token"), [("IfAvailable", "typed"), ("Always", "typed"), ("Never", "none")])
async def test_a_plugin_can_prompt_on_a_terminal(servers, write, ask_kubectl, mode, token):
    script = """case $KUBERNETES_EXEC_INFO in *'"interactive":true'*) read -r code; esac"""
    write(user=plugin(script, {"token": "${code:-none}"}, interactiveMode=mode))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"typed\ntyped\n")
    await ask_kubectl(stdin=terminal)
    stdin = os.dup(0)
    os.dup2(terminal, 0)
    try:
        access = await (await Connection.load()).access()
    finally:
        os.dup2(stdin, 0)
        for descriptor in (stdin, terminal, keyboard):
            os.close(descriptor)
    assert {"authorization": access.authorization} == servers.seen == bearer(token)


async def test_a_missing_plugin_shows_its_install_hint(write):
    write(user=plugin(command="no-such-plugin", installHint="Run: brew install it"))
    with pytest.raises(BadCredentials, match=r"'no-such-plugin' was not found.* Run: brew install it"):
        await Connection.load()


async def test_a_plugin_that_hangs_unattended_is_ended(write, monkeypatch):
    monkeypatch.setattr("karmada_py.kube.exec_plugin._UNATTENDED_SECONDS", 0.1)
    write(user=plugin(command=sys.executable, args=["-c", "import signal; signal.pause()"]))
    with pytest.raises(BadCredentials, match="did not answer"):
        await Connection.load()


@pytest.mark.parametrize(("headers", "requests"), [({"Retry-After": "0"}, 2), ({}, 1)])
async def test_a_5xx_is_retried_only_if_the_server_says_when(servers, write, ask_kubectl, headers, requests):
    def fail_once():
        answered.append(web.json_response({}) if answered else web.Response(status=503, headers=headers))
        return answered[-1]

    write()
    servers.answer, answered = fail_once, []
    await ask_kubectl()
    by_kubectl, answered = len(answered), []
    async with Client(await Connection.load()) as client:
        with suppress(ServerError):
            await client.get_json("/version")
    assert by_kubectl == len(answered) == requests


@pytest.mark.parametrize("named", [True, False], ids=["spec.proxyURL", "HTTPS_PROXY"])
async def test_a_member_is_reached_by_the_same_rules(servers, monkeypatch, named):
    monkeypatch.setenv("HTTPS_PROXY", servers.proxies["http"])
    spec = ClusterSpec(api_endpoint=NAME, proxy_url=f"socks5://{servers.proxies['socks']}" if named else "")
    data = {"token": "t", "caBundle": f"# é\n{pem(INTERMEDIATE)}", "tlsServerName": "other.invalid\n"}
    credentials = Credentials.from_secret({"data": {name: encoded(value) for name, value in data.items()}})
    async with Client(Route.of(spec, credentials).connect()) as client:
        await client.get_json("/version")
    assert servers.seen == {"proxy": f"{'SOCKS' if named else 'CONNECT'} {NAME}", "sni": "other.invalid", **bearer("t")}
