import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from karmada_py.sandbox.errors import ApiError, SandboxError
from tests.support.harness import eventually, ref
from tests.support.sandbox.plane import ControlPlane


def test_objects_are_created_with_their_status_then_changed_and_deleted(plane, namespace):
    quota = plane.create({**ref("v1", "ResourceQuota", "q", namespace), "status": {"used": {"pods": "3"}}})
    assert plane.get(quota)["status"] == {"used": {"pods": "3"}}

    plane.patch(quota, {"metadata": {"labels": {"a": "b"}, "finalizers": ["example.com/hold"]}})
    plane.apply({**ref("v1", "ResourceQuota", "q", namespace), "spec": {"hard": {"pods": "5"}}})
    assert [each["spec"] for each in plane.list("v1", "ResourceQuota", labels="a=b")] == [{"hard": {"pods": "5"}}]
    assert plane.kubectl("get", "quota", "-n", namespace, "-o", "name") == "resourcequota/q\n"

    plane.delete(quota, force=True)
    assert plane.find(quota) is None


def test_a_refusal_carries_the_servers_words(plane):
    with pytest.raises(ApiError, match='409: namespaces "default" already exists'):
        plane.create(ref("v1", "Namespace", "default"))


def test_writes_are_counted_and_reads_are_not(plane, namespace):
    before = plane.writes("podtemplates")
    template = {"spec": {"containers": [{"name": "app", "image": "app"}]}}
    plane.delete(plane.get(plane.create({**ref("v1", "PodTemplate", "t", namespace), "template": template})))
    eventually(lambda: plane.writes("podtemplates") - before, 2)


def test_a_server_that_cannot_start_says_why():
    broken = ControlPlane(apiserver_args=["--no-such-flag"])
    with pytest.raises(SandboxError, match=r"(?s)kube-apiserver exited.*no-such-flag"), broken:
        pass
    assert not broken.folder.exists()


OWNER = """
import sys
from karmada_py.sandbox.process import Folder, Process
folder = Folder("orphan")
child = Process([sys.executable, "-c", "import signal; signal.pause()"], folder.path / "child.log")
print(child.pid, folder.path, flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_process_that_started_it(ending):
    def is_running(pid):
        try:
            os.kill(pid, 0)
            return sys.platform != "linux" or ") Z " not in Path(f"/proc/{pid}/stat").read_text()
        except (ProcessLookupError, FileNotFoundError):
            return False

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", OWNER], text=True, **pipes) as owner:
        pid, folder = owner.stdout.readline().split()
        assert is_running(int(pid))
        owner.send_signal(ending)
    eventually(lambda: (is_running(int(pid)), Path(folder).exists()), (False, False))
