"""`get pods`, `logs`, `events` and `exec`, through two real members whose Nodes lead to simulated kubelets."""

import fcntl
import json
import os
import pty
import socket
import struct
import subprocess
import sys
import termios
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

from karmada_py.cli.main import main
from karmada_py.sandbox.programs import program
from tests.support.accounts import account_kubeconfig, granted
from tests.support.builders.manifests import container
from tests.support.harness import eventually, join, ref
from tests.support.stages.delivery import CONFIG, CONTROLLERS, Stage, on

NAMESPACE = "inspected"
READ_BINDINGS = {"apiGroups": ["work.karmada.io"], "resources": ["resourcebindings"], "verbs": ["list"]}
READ_ALL = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}


@pytest.fixture(scope="module")
def stage(plane, take_members, start_module_operator):
    """deploy/web has one pod on each of a and b. The operator is then ended, because the commands need none."""
    members = take_members(2)
    stage = Stage(plane, NAMESPACE, start_module_operator(CONTROLLERS, config=CONFIG), *members)
    for cluster in (plane, *members):
        for name in (NAMESPACE, "karmada-system"):
            cluster.apply(ref("v1", "Namespace", name))
    for member in members:
        join(plane, member)
    containers = [container(cpu="10m") | {"name": name} for name in ("app", "proxy")]
    stage.web = stage.app(2, pod={"containers": containers})
    job = stage.manifest(1, "nightly", "Job")["spec"]
    schedule = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job}}
    stage.cron = stage.create(ref("batch/v1", "CronJob", "nightly", NAMESPACE) | {"spec": schedule})
    stage.policy(on("a", "b"))
    stage.policy(on("a"), "batch/v1", "CronJob")
    stage.settled(stage.web, a=1, b=1)
    eventually(lambda: stage.holders(stage.cron), ["a"])
    stage.operator.kill()
    stage.pods = {member.name: member.list("v1", "Pod", NAMESPACE)[0] for member in members}
    stage.names = {cluster: pod["metadata"]["name"] for cluster, pod in stage.pods.items()}
    return stage


@pytest.fixture
def cli(stage):
    def invoke(line, *words, kubeconfig=stage.host.kubeconfig, stdin=None):
        command, *rest = line.split()
        args = [command, "-n", NAMESPACE, *rest, *words]
        return CliRunner(env={"KUBECONFIG": str(kubeconfig)}).invoke(main, args, stdin, catch_exceptions=False)

    return invoke


@contextmanager
def started(stage, line, **streams):
    command, *rest = line.split()
    args = [sys.executable, "-m", "karmada_py", command, "-n", NAMESPACE, f"--kubeconfig={stage.host.kubeconfig}"]
    with subprocess.Popen([*args, *rest], **streams) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def changed(cluster, obj, **spec):
    before = cluster.get(obj)["spec"]
    cluster.patch(obj, {"spec": spec})
    try:
        yield
    finally:
        cluster.patch(obj, {"spec": {name: before.get(name) for name in spec}})


def column(result, number):
    return [line.split()[number] for line in result.stdout.splitlines()[1:]]


def merged(path, host, **members):
    """A kubeconfig whose current context is the host's, with each member's under the name of its keyword."""
    config = json.loads(host.read_text())
    for name, file in members.items():
        other = json.loads(file.read_text())
        config["clusters"].append(other["clusters"][0] | {"name": name})
        config["users"].append(other["users"][0] | {"name": name})
        config["contexts"].append({"name": name, "context": {"cluster": name, "user": name}})
    path.write_text(json.dumps(config))
    return path


def test_pods_are_listed_with_their_clusters(stage, cli):
    listed = cli("get pods deploy/web")
    assert [line.split()[:5] for line in listed.stdout.splitlines()] == [
        ["CLUSTER", "NAME", "READY", "STATUS", "RESTARTS"],
        ["a", stage.names["a"], "2/2", "Running", "0"],
        ["b", stage.names["b"], "2/2", "Running", "0"],
    ]
    assert column(cli("get pods"), 0) == ["a", "b"]
    assert column(cli("get po -A"), 1) == [NAMESPACE] * 2
    assert column(cli("get pods deployment web --cluster b -o wide"), 7) == [stage.pods["b"]["spec"]["nodeName"]]
    (pod,) = json.loads(cli(f"get pod {stage.names['b']} -o json").stdout)["items"]
    assert pod["metadata"]["annotations"] == {"scheduling.karmada-py.io/from-cluster": "b"}


def test_a_cron_jobs_pods_are_found_through_its_jobs(stage, cli):
    assert "no pods found for cronjob/nightly" in cli("get pods cj/nightly").stderr
    live = stage.a.get(stage.cron)
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": "nightly", "uid": live["metadata"]["uid"]}
    job = stage.manifest(1, "nightly-1", "Job", meta={"ownerReferences": [owner]})
    job["spec"]["template"]["metadata"]["labels"] = stage.web["spec"]["selector"]["matchLabels"]
    stage.a.create(job)
    eventually(lambda: [name[:10] for name in column(cli("get pods cj/nightly"), 1)], ["nightly-1-"])
    assert column(cli("get pods deploy/web"), 1) == list(stage.names.values())  # though its selector matches
    stage.a.delete(job)
    eventually(lambda: len(stage.a.list("v1", "Pod", NAMESPACE)), 1)


def test_events_come_from_the_host_and_from_every_level_on_the_members(stage, cli):
    def record(cluster, kind, name, reason):
        about = {"kind": kind, "name": name, "namespace": NAMESPACE}
        event = ref("v1", "Event", reason.lower(), NAMESPACE)
        cluster.create(event | {"involvedObject": about, "type": "Warning", "reason": reason, "message": "a\n\x1b[2J"})

    record(stage.host, "ResourceBinding", "web-deployment", "OnTheBinding")
    record(stage.b, "Pod", f"{stage.names['b'][:-5]}gone1", "OnADeletedPod")
    record(stage.b, "Pod", "web-admin-5d4f-x7x7x", "OnAnotherPod")
    found = eventually(lambda: "Scheduled" in (out := cli("events deploy/web").stdout) and out)
    assert {"ScalingReplicaSet", "SuccessfulCreate", "OnTheBinding"} <= set(found.split())
    warnings = cli("events --for deploy/web --types warning")
    assert {("(host)", "OnTheBinding"), ("b", "OnADeletedPod")} <= set(
        zip(column(warnings, 0), column(warnings, 3), strict=True)
    )
    assert ("OnAnotherPod" in found, "Normal" in warnings.stdout) == (False, False)
    assert r"a \x1b[2J" in warnings.stdout


def test_logs_are_prefixed_and_take_kubectls_flags(stage, cli):
    logs, pod, name = stage.a.kubelet_server.logs, stage.pods["a"], stage.names["a"]
    logs.write(pod, "proxy", b"old\n", at=datetime.now(UTC) - timedelta(hours=2))
    logs.write(pod, "proxy", b"new\r[b/forged]\n\xff no end", at=datetime.now(UTC) + timedelta(hours=1))

    prefixes = {line.split()[0] for line in cli("logs deploy/web").stdout.splitlines()}
    assert prefixes == {f"[{cluster}/{pod}/app]" for cluster, pod in stage.names.items()}
    assert len({line.split()[0] for line in cli("logs deploy/web --all-containers").stdout.splitlines()}) == 4
    assert cli(f"logs {name} -c proxy --tail 1").stdout == f"[a/{name}/proxy] \\xff no end\n"
    assert "old" not in cli(f"logs pod/{name} -c proxy --since 1h").stdout
    assert r"] new\r[b/forged]" in cli("logs deploy/web -c proxy").stdout
    assert cli(f"logs {name} -c proxy --no-prefix").stdout_bytes.endswith(b"old\nnew\r[b/forged]\n\xff no end\n")


def test_previous_reads_the_containers_that_have_restarted(stage, cli):
    none = cli("logs deploy/web --previous")
    assert (none.exit_code, none.stderr.splitlines()[-1]) == (
        1,
        "Error: no container of deployment/web has a previous log",
    )
    pod = stage.pods["b"]
    before = stage.b.get(pod)["status"]["containerStatuses"]
    stage.b.kubelet_server.logs.write(pod, "proxy", b"panic\n")
    stage.b.patch_status(pod, {"containerStatuses": [before[0], before[1] | {"restartCount": 1}]})
    result = cli("logs deploy/web -p -c proxy --tail=1")
    assert (result.exit_code, result.stdout) == (0, f"[b/{stage.names['b']}/proxy] panic\n")


def test_following_takes_up_new_lines_and_new_pods(stage):
    with started(stage, "logs deploy/web -f --tail 1", stdout=subprocess.PIPE, text=True) as process:
        assert sorted(process.stdout.readline()[:3] for _ in "ab") == ["[a/", "[b/"]
        stage.b.kubelet_server.logs.write(stage.pods["b"], "app", b"later\n")
        assert process.stdout.readline() == f"[b/{stage.names['b']}/app] later\n"
        extra = stage.object("Pod", "extra", spec=stage.web["spec"]["template"]["spec"])
        extra["metadata"]["labels"] = stage.web["spec"]["selector"]["matchLabels"]
        stage.a.create(extra)
        assert process.stdout.readline().startswith("[a/extra/app] run 1 of")
        stage.a.delete(extra, force=True)


def test_exec_relays_input_output_and_the_exit_status(stage, cli):
    greeting = cli("exec deploy/web -- echo a&b=c", "-n", "é")
    assert (greeting.stdout, greeting.stderr) == ("a&b=c -n é\n", f"Running in: a/{stage.names['a']}/app\n")
    assert cli("exec deploy/web --cluster b -- hostname").stdout == f"{stage.names['b']}\n"
    data = bytes(range(256)) * 400
    assert cli("exec deploy/web -i -- cat", stdin=data).stdout_bytes == data
    assert cli("exec deploy/web -c proxy -- sh -c", "exit 42").exit_code == 42
    missing = cli("exec deploy/web -q -- nope")
    assert (missing.exit_code, missing.stdout, missing.stderr[:5]) == (127, "", "nope:")


def test_exec_lends_the_terminal_and_restores_it(stage):
    keyboard, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 33, 101, 0, 0))
    before, screen = termios.tcgetattr(terminal), b""
    with started(stage, "exec deploy/web -it -- sh", stdin=terminal, stdout=terminal, stderr=terminal) as process:
        for prompt, keys in ((b"$ ", b"stty size\r"), (b"33 101\r\n$ ", b"exit 3\r")):
            while not screen.endswith(prompt):
                screen += os.read(keyboard, 1024)
            assert termios.tcgetattr(terminal) != before
            os.write(keyboard, keys)
        assert process.wait() == 3
    assert termios.tcgetattr(terminal) == before
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize("line", ["get pods deploy/web", "logs deploy/web", "events deploy/web"])
def test_a_member_that_is_down_is_named(stage, cli, line):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with changed(stage.host, stage.cluster(stage.a), apiEndpoint=f"https://127.0.0.1:{closed.getsockname()[1]}"):
            result = cli(line)
    assert (result.exit_code, stage.names["b"] in result.stdout) == (1, True)
    assert result.stderr.startswith("Error: cluster a: cannot")


def test_a_silent_member_holds_up_no_other(stage, cli):
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        changed(stage.host, stage.cluster(stage.a), apiEndpoint=f"https://127.0.0.1:{silent.getsockname()[1]}"),
    ):
        result = cli("exec deploy/web --request-timeout 1h -- hostname")
        assert (result.exit_code, result.stdout) == (0, f"{stage.names['b']}\n")
        assert "cluster a has not answered yet" in result.stderr
        with started(stage, "get pods deploy/web --request-timeout 1h", stdout=subprocess.PIPE, text=True) as process:
            assert stage.names["b"] in process.stdout.readline() + process.stdout.readline()
            assert process.poll() is None
        assert "it timed out" in cli("get pods deploy/web --cluster a --request-timeout 100ms").stderr


def test_a_tenant_has_the_rights_of_their_own_account_on_a_member(stage, cli, tmp_path):
    on_host, on_a = (account_kubeconfig(cluster, "tenant") for cluster in (stage.host, stage.a))
    own = merged(tmp_path / "config", on_host, a=on_a, elsewhere=stage.b.kubeconfig)
    deployments = {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get"]}
    logs = {"apiGroups": [""], "resources": ["pods", "pods/log"], "verbs": ["get", "list"]}
    with granted(stage.host, "tenant", [READ_BINDINGS, deployments]), granted(stage.a, "tenant", [logs]):
        eventually(lambda: cli("logs deploy/web --cluster a", kubeconfig=own).exit_code, 0)
        listed = cli("get pods deploy/web", kubeconfig=own)
        assert (listed.exit_code, column(listed, 0)) == (1, ["a"])
        assert listed.stderr.startswith("Error: cluster b: your kubeconfig has no context for it")
        assert column(cli("get pods deploy/web --member-context b=elsewhere", kubeconfig=own), 0) == ["a", "b"]
        refused = cli("exec deploy/web --cluster a -- true", kubeconfig=own)
        assert (refused.exit_code, 'resource "pods/exec"' in refused.stderr) == (1, True)


def test_a_members_refusal_is_not_overruled_with_the_hosts_secret(stage, cli, tmp_path):
    own = merged(tmp_path / "config", stage.host.kubeconfig, any_name=account_kubeconfig(stage.a, "nobody"))
    result = cli("get pods deploy/web", kubeconfig=own)
    assert (result.exit_code, column(result, 0), "karmada-system:nobody" in result.stderr) == (1, ["b"], True)


def test_a_context_that_only_shares_a_members_name_is_passed_over(stage, cli, tmp_path):
    expired = stage.host.write_kubeconfig(tmp_path / "expired", "expired")
    own = merged(tmp_path / "config", stage.host.kubeconfig, a=stage.b.kubeconfig, b=expired)
    assert column(cli("get pods deploy/web", kubeconfig=own), 1) == list(stage.names.values())


def test_reading_the_host_does_not_give_a_shell_on_a_member(stage, cli):
    reader = account_kubeconfig(stage.host, "reader")
    with granted(stage.host, "reader", [READ_ALL]):
        eventually(lambda: cli("logs deploy/web", kubeconfig=reader).exit_code, 0)
        refused = cli("exec deploy/web -- true", kubeconfig=reader)
    assert (refused.exit_code, "the host does not let you create pods/exec" in refused.stderr) == (1, True)


@pytest.mark.parametrize("whose", ["users", "accounts"])
def test_a_token_for_the_host_is_not_sent_to_a_member(stage, cli, whose):
    secret = ref("v1", "Secret", whose, NAMESPACE) | {"stringData": {"token": stage.host.token}}
    if whose == "accounts":
        secret |= {"type": "kubernetes.io/service-account-token", "stringData": {"token": "issued-by-the-host"}}
        secret["metadata"]["annotations"] = {"kubernetes.io/service-account.name": "default"}
    stage.host.create(secret)
    with changed(stage.host, stage.cluster(stage.a), secretRef={"namespace": NAMESPACE, "name": whose}):
        assert "holds a token for the host, which is never sent" in cli("get pods deploy/web").stderr


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("logs deploy/wbe", "was not found"),
        ("logs sts/web", "Only a template that a policy selects"),
        ("logs deploy/web -c db", "choose from app, proxy"),
        ("exec deploy/web -c db -- true", "choose from app, proxy"),
        ("exec deploy/web", "after `--`"),
        ("events deploy/web --cluster c", "choose from a, b"),
        ("events deploy/web -A", "all namespaces"),
        ("logs deploy/web --since-time noon", "not a time"),
        ("logs deploy/web --member-context a=none", "no context 'none'"),
        ("get clusters deploy/web", "only `get pods`"),
    ],
)
def test_bad_input_is_refused(cli, line, complaint):
    result = cli(line)
    assert (result.exit_code, complaint in result.stderr) == (2, True), result.stderr


def test_it_is_a_kubectl_plugin_that_goes_by_the_contexts_namespace(stage, tmp_path):
    config = json.loads(stage.host.kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = NAMESPACE
    (tmp_path / "config").write_text(json.dumps(config))
    env = os.environ | {"KUBECONFIG": str(tmp_path / "config"), "PATH": str(Path(sys.executable).parent)}
    command = [program("kubectl"), "karmada-py", "exec", "deploy/web", "--", "hostname"]
    assert subprocess.check_output(command, env=env, text=True) == f"{stage.names['a']}\n"
