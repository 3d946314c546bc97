"""Runs the operator as a container runtime would, with Linux namespaces in place of the runtime and the image.

It needs util-linux 2.35 or later and the right to make a user namespace, and works for root and ordinary users alike.
"""

import json
import re
import shlex
import sys
from pathlib import Path

from karmada_py.sandbox.process import Process
from tests.support.harness import ROOT
from tests.support.sandbox.operator import Operator

_DOCKERFILE = (ROOT / "operator" / "Dockerfile").read_text()
_SYSTEM = [path for name in ("usr", "bin", "sbin", "lib", "lib64") if (path := Path("/", name)).exists()]
_IMAGE = list(dict.fromkeys([*_SYSTEM, Path(sys.base_prefix), Path(sys.prefix), ROOT / "karmada_py"]))


def _instruction(name):
    return re.findall(rf"^{name} (.*)", _DOCKERFILE, re.M)[-1]


def _image_environment():
    declared = dict(each.split("=", 1) for each in _instruction("ENV").split())
    # A runtime sets HOME to / for a user who has no passwd entry.
    return declared | {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin", "HOME": "/"}


def _mount(*args):
    return shlex.join(["mount", "--no-mtab", *map(str, args)])


class Container(Operator):
    """The pod's only container. Its network is this machine's, so its listeners are moved to free loopback ports.

    `files` gives the contents of each volume by its mount path, and `env` is the whole of the pod's environment.
    """

    def __init__(self, pod, files, env):
        super().__init__(Path())
        [self._spec] = pod["containers"]
        self._security = pod.get("securityContext", {}) | self._spec.get("securityContext", {})
        self._volumes = {volume["name"]: volume for volume in pod["volumes"]}
        self._files, self._pod_env = files, env
        self._root = self.log_file.parent / "root"

    def start(self, *, wait=True):
        image_user, image_group = _instruction("USER").split(":")
        user, group = self._security.get("runAsUser", image_user), self._security.get("runAsGroup", image_group)
        listeners = {"--metrics-bind-address": self.metrics_port, "--health-probe-bind-address": self.probe_port}
        args = [
            f"{flag}={listeners[flag].address}" if (flag := arg.partition("=")[0]) in listeners else arg
            for arg in self._spec["args"]
        ]
        variables = [f"{name}={value}" for name, value in (_image_environment() | self._pod_env).items()]
        command = [
            *("unshare", f"--root={self._root}"),
            *("setpriv", "--no-new-privs", "--inh-caps=-all", "--ambient-caps=-all", "--bounding-set=-all"),
            *("env", "-i", *variables, *self._spec.get("command", json.loads(_instruction("ENTRYPOINT"))), *args),
        ]
        script = "\n".join([*self._lay_out_files(), f"exec {shlex.join(command)}"])
        namespaces = ["unshare", f"--map-user={user}", f"--map-group={group}", "--keep-caps", "--mount"]
        self.process = Process([*namespaces, "sh", "-ec", script], self.log_file)
        if wait:
            self.wait_until_ready()

    def _lay_out_files(self):
        """Makes the container's root folder, and returns the commands that mount things in it."""
        for path, files in (self._files | {"/etc": {"passwd": "root:x:0:0::/root:/bin/sh\n"}}).items():
            self._inside(path).mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                (self._inside(path) / name).write_text(content)
        commands = [_mount("--bind", self._root, self._root)]
        for mount in self._spec["volumeMounts"]:
            if (empty := self._volumes[mount["name"]].get("emptyDir")) is not None:
                size = empty.get("sizeLimit", "1Gi").removesuffix("i")
                commands.append(_mount("-t", "tmpfs", "-o", f"size={size}", "tmpfs", self._inside(mount["mountPath"])))
        for path in (*_IMAGE, Path("/dev"), Path("/proc")):
            inside = self._inside(path)
            commands += [shlex.join(["mkdir", "-p", str(inside)]), _mount("--rbind", path, inside)]
            if path in _IMAGE:
                commands.append(_mount("-o", "remount,bind,ro", inside))
        if self._security.get("readOnlyRootFilesystem"):
            commands.append(_mount("-o", "remount,bind,ro", self._root))
        return commands

    def _inside(self, path):
        return self._root / Path(path).relative_to("/")
