"""A stand-in for a node: a kubelet that runs the pods of one namespace, a DNS of /etc/hosts, and a proxy for Services.

The Deployments and StatefulSets are rolled out by Kubernetes' own controllers.
"""

import base64
import os
import random
import signal
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from karmada_py.sandbox.errors import ApiError
from karmada_py.sandbox.process import Process, Service
from karmada_py.sandbox.programs import program
from tests.support.harness import ref
from tests.support.hub.pod import Pod

_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_TICK = 0.2


class Node(Service):
    def __init__(self, cluster, namespace, folder):
        self.crashes = []
        self._cluster, self._namespace, self._folder = cluster, namespace, folder
        self._network = f"127.{1 + os.getpid() % 250}.{random.SystemRandom().randrange(256)}"
        self._addresses, self._pods, self._ready = {}, {}, set()
        self._objects = {kind: {} for kind in ("Pod", "Secret", "ConfigMap", "Service")}
        self._closed, self._lock = threading.Event(), threading.Lock()
        self._kubelets, self._listeners = [], {}
        self.claims = folder / "claims"

    def start(self):
        self.claims.mkdir(parents=True)
        flags = "--leader-elect=false", "--secure-port=0", "--controllers=deployment,replicaset,statefulset"
        command = [program("kube-controller-manager"), f"--kubeconfig={self._cluster.kubeconfig}", *flags]
        self._controllers = Process(command, self._folder / "controllers.log")
        for kind in self._objects:
            _spawn(self._follow, kind)

    def close(self):
        self._closed.set()
        self._controllers.kill()
        for kubelet in list(self._kubelets):
            kubelet.join()
        for listener in self._listeners.values():
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()

    def address(self, name):
        """Of a Service or a pod."""
        with self._lock:
            return self._addresses.setdefault(name, f"{self._network}.{len(self._addresses) + 1}")

    def ready_pods(self, labels):
        """Those with these labels that a Service would lead to."""
        return [
            self._pods[uid]
            for pod in list(self._objects["Pod"].values())
            if (uid := pod["metadata"]["uid"]) in self._ready
            and "deletionTimestamp" not in pod["metadata"]
            and labels.items() <= pod["metadata"]["labels"].items()
        ]

    def logs(self, containing=""):
        """By pod, past ones included."""
        pods = [pod for pod in list(self._pods.values()) if containing in pod.name and pod.log.exists()]
        return {pod.log.parent.name: pod.log.read_text(errors="replace") for pod in pods}

    def _follow(self, kind):
        while not self._closed.wait(_TICK):
            with suppress(ConnectionError, ApiError):
                for event, obj in self._cluster.watch("v1", kind, self._namespace):
                    if self._closed.is_set():
                        return
                    self._on_event(kind, event, obj)

    def _on_event(self, kind, event, obj):
        name, uid = obj["metadata"]["name"], obj["metadata"]["uid"]
        if event == "DELETED":
            self._objects[kind].pop(name, None)
            return
        self._objects[kind][name] = obj
        if kind == "Pod" and uid not in self._pods:
            server = urlsplit(self._cluster.url)
            env = {"KUBERNETES_SERVICE_HOST": server.hostname, "KUBERNETES_SERVICE_PORT": str(server.port)}
            self._pods[uid] = Pod(obj, self.address(name), self._folder / f"{name}.{uid[:4]}", self.claims, env)
            self._kubelets.append(_spawn(self._run, obj, self._pods[uid]))
        elif kind == "Service" and obj["spec"]["clusterIP"] != "None" and name not in self._listeners:
            self._listeners[name] = socket.create_server((self.address(name), obj["spec"]["ports"][0]["port"]))
            _spawn(self._serve, self._listeners[name], obj["spec"])

    def _run(self, obj, pod):
        path, uid = self._cluster.path(obj), obj["metadata"]["uid"]
        self._cluster.call("POST", f"{path}/binding", {"metadata": {"name": pod.name}, "target": {"name": "node"}})
        pod.write("/etc", {"hosts": self._hosts(), "nsswitch.conf": b"hosts: files\n"})
        if obj["spec"]["automountServiceAccountToken"]:
            pod.write(_ACCOUNT, self._account(obj["spec"]["serviceAccountName"]))
        try:
            while not self._closed.wait(_TICK) and not self._is_deleted(obj):
                if self._mount(pod):
                    self._keep_running(obj, pod)
            if pod.process and not self._closed.is_set():
                pod.process.send_signal(signal.SIGTERM)
                while pod.process.exit_code is None and not self._closed.wait(_TICK):
                    self._mount(pod)
        finally:
            if pod.process:
                pod.process.kill()
        with suppress(ApiError):
            self._cluster.call("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": uid}})

    def _keep_running(self, obj, pod):
        if pod.process and pod.process.exit_code is not None:
            self.crashes.append(pod.name)
            pod.process.kill()
            pod.process = None
        if pod.process is None:
            pod.start()
            self._report(obj, is_ready=False)
        elif obj["metadata"]["uid"] not in self._ready and all(
            map(pod.passes, ("startupProbe", "readinessProbe", "livenessProbe"))
        ):
            self._report(obj, is_ready=True)

    def _report(self, obj, *, is_ready):
        (self._ready.add if is_ready else self._ready.discard)(obj["metadata"]["uid"])
        ready = {"type": "Ready", "status": str(is_ready), "lastTransitionTime": obj["metadata"]["creationTimestamp"]}
        with suppress(ApiError):
            self._cluster.patch_status(obj, {"phase": "Running", "conditions": [ready]})

    def _is_deleted(self, obj):
        now = self._objects["Pod"].get(obj["metadata"]["name"], {}).get("metadata", {})
        return now.get("uid") != obj["metadata"]["uid"] or "deletionTimestamp" in now

    def _mount(self, pod):
        """False while a Secret or a ConfigMap is missing."""
        for path, volume in pod.mounts().items():
            if "secret" in volume:
                source, decode = self._objects["Secret"].get(volume["secret"]["secretName"]), base64.b64decode
            elif "configMap" in volume:
                source, decode = self._objects["ConfigMap"].get(volume["configMap"]["name"]), str.encode
            else:
                continue
            if source is None:
                return pod.process is not None
            pod.write(path, {name: decode(value) for name, value in source["data"].items()})
        return True

    def _account(self, name):
        path = self._cluster.path(ref("v1", "ServiceAccount", name, self._namespace))
        token = self._cluster.call("POST", f"{path}/token", {"spec": {}})["status"]["token"]
        return {"token": token.encode(), "ca.crt": self._cluster.authority, "namespace": self._namespace.encode()}

    def _hosts(self):
        lines = ["127.0.0.1 localhost"]
        for name in (each["metadata"]["name"] for each in self._cluster.list("v1", "Service", self._namespace)):
            domain = f"{name}.{self._namespace}.svc"
            lines.append(f"{self.address(name)} {domain}")
            lines += (f"{self.address(f'{name}-{number}')} {name}-{number}.{domain}" for number in range(3))
        return "\n".join([*lines, ""]).encode()

    def _serve(self, listener, service):
        with suppress(OSError):
            while True:
                _spawn(self._forward, listener.accept()[0], service)

    def _forward(self, client, service):
        with client, suppress(OSError, IndexError):
            pod = random.choice(self.ready_pods(service["selector"]))
            with socket.create_connection((pod.address, pod.port(service["ports"][0]["targetPort"]))) as server:
                back = _spawn(_copy, server, client)
                _copy(client, server)
                back.join()


def _copy(source, target):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def _spawn(function, *args):
    thread = threading.Thread(target=function, args=args, daemon=True)
    thread.start()
    return thread
