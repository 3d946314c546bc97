"""Simulated nodes. No container runs: a thread reports on pods as their kubelets would."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from karmada_py.sandbox.client import Json, JsonClient, ref
from karmada_py.sandbox.errors import ApiError

DEFAULT_CAPACITY = {"cpu": "8", "memory": "32Gi", "pods": "110"}


def node(name: str, capacity: Mapping[str, str] = DEFAULT_CAPACITY) -> Json:
    """A Ready node. It stays so, because no sandbox runs the controller that would miss its heartbeat."""
    resources = {**DEFAULT_CAPACITY, **capacity}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}},
        "status": {
            "capacity": resources,
            "allocatable": resources,
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    }


class Kubelets:
    """Reports each bound pod as Running and Ready, and finishes deleted pods."""

    def __init__(self, cluster: JsonClient) -> None:
        self._cluster = cluster
        self._stopped = threading.Event()
        self._reporting = threading.Lock()

    def start(self) -> None:
        threading.Thread(target=self._follow_pods, name="kubelets", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _follow_pods(self) -> None:
        while not self._stopped.wait(0.2):
            with suppress(ConnectionError, ApiError):  # the API server is down, or not yet up
                for event, pod in self._cluster.watch("v1", "Pod"):
                    if event != "DELETED":
                        self._report(pod)

    def _report(self, pod: Json) -> None:
        if not pod["spec"].get("nodeName"):
            return
        metadata = pod["metadata"]
        path = self._cluster.path(ref("v1", "Pod", metadata["name"], metadata["namespace"]))
        # A refusal means that the pod has changed or gone, which the watch is about to tell us.
        with self._reporting, suppress(ApiError):
            if "deletionTimestamp" in metadata:
                self._cluster.call("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}})
            elif status := self._next_status(pod):
                self._cluster.call("PUT", f"{path}/status", {**pod, "status": pod["status"] | status})

    def _next_status(self, pod: Json) -> Json | None:
        """None if there is nothing new to report."""
        return pod_status(pod, "Running", ready=True) if pod["status"].get("phase") == "Pending" else None


def pod_status(pod: Json, phase: Literal["Running", "Succeeded", "Failed"], *, ready: bool) -> Json:
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    started = pod["status"].get("startTime", now)
    state: Json = {"running": {"startedAt": started}}
    if phase != "Running":
        state = {"terminated": {"exitCode": int(phase == "Failed"), "startedAt": started, "finishedAt": now}}
    conditions = {"PodScheduled": True, "Initialized": True, "ContainersReady": ready, "Ready": ready}
    return {
        "phase": phase,
        "startTime": started,
        "conditions": [
            {"type": name, "status": str(holds), "lastTransitionTime": now} for name, holds in conditions.items()
        ],
        "containerStatuses": [
            {"name": each["name"], "image": each["image"], "ready": ready, "state": state}
            for each in pod["spec"]["containers"]
        ],
    }
