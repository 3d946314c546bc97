"""`karmada-py demo` from start to Ctrl-C, and the tutorial, which goes on where the demo stays up."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from karmada_py.sandbox.process import Process, clean_environment
from tests.support.harness import eventually
from tests.support.manual import abridged, blocks, page, transcript

DEMO = [sys.executable, "-m", "karmada_py", "demo"]


def processes():
    """Each living process's parent."""
    table = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True, check=True).stdout
    return {int(pid): int(parent) for pid, parent, state in map(str.split, table.splitlines()) if state[0] != "Z"}


def follow_the_tutorial(exports, home):
    """Runs each `sh` block once, and each command of a `console` block until it prints what the page shows."""

    def run(script):
        env = clean_environment() | {"COLUMNS": "80", "HOME": str(home)}
        return subprocess.run(["sh", "-ec", f"{exports}\n{script}"], env=env, capture_output=True, text=True)

    start, *steps = blocks(page("tutorial"), "sh|console")
    assert start == "make demo KEEP=1\n"
    for step in steps:
        if not step.startswith("$ "):
            done = run(step)
            assert done.returncode == 0, f"{step}\n{done.stderr}"
        for command, shown in transcript(step):
            eventually(lambda command=command, shown=shown: abridged(run(command).stdout, shown), shown)


@pytest.mark.timeout(600)
def test_it_fails_over_then_stays_up_for_the_tutorial_until_ctrl_c(tmp_path):
    log = tmp_path / "demo.log"
    demo = Process([*DEMO, "--keep"], log, {"COLUMNS": "80"})
    try:
        demo.wait_until(lambda: "export PATH=" in log.read_text(), seconds=500)
        start, spread, trace, failure, recovery = re.split(r"^\d\. ", log.read_text(), flags=re.MULTILINE)[1:]
        assert "nodes are simulated" in start
        assert re.search(r"deployment/web +6/6 +Ready +eu-1:4/4 us-1:2/2\n", spread)
        assert re.search(r"match .*policy=.*default/web.*bind .*apply .*cluster=us-1", trace, re.DOTALL)
        assert re.search(r"deployment/web +6/6 +Ready +eu-1:\?/0 us-1:6/6\n", failure)
        assert re.search(r"deployment/gateway +2/4 +Degraded", failure)
        assert re.search(r"deployment/web +6/6 +Ready +us-1:6/6\n", recovery)
        assert max(map(len, (start + spread + trace + failure).splitlines())) <= 80

        kubeconfig = Path(re.search(r"export KUBECONFIG=(.*)", recovery)[1])
        get = [sys.executable, "-m", "karmada_py", "get", "workloads"]
        shown = subprocess.run(get, env=os.environ | {"KUBECONFIG": str(kubeconfig)}, capture_output=True, text=True)
        assert "us-1:6/6" in shown.stdout, shown.stderr

        follow_the_tutorial("\n".join(re.findall(r"export .*", recovery)), tmp_path)

        children = {pid for pid, parent in processes().items() if parent == demo.pid}
        assert len(children) >= 15  # an operator, two programs for the host and four for each member
        os.kill(demo.pid, signal.SIGINT)
        assert demo.wait() == 0
        eventually(lambda: children & processes().keys(), set())
        assert not kubeconfig.exists()
    finally:
        demo.kill()


def test_a_missing_program_gets_one_line(tmp_path):
    done = subprocess.run(DEMO, env=os.environ | {"KUBEBUILDER_ASSETS": str(tmp_path)}, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr == f"Error: kube-apiserver is not in {tmp_path}: add it, or unset KUBEBUILDER_ASSETS\n"
