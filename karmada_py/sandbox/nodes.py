"""Simulated nodes. No container runs: a thread reports on pods as their kubelets would."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from fnmatch import fnmatchcase

from karmada_py.sandbox import pod_status
from karmada_py.sandbox.client import Json, JsonClient, ref
from karmada_py.sandbox.errors import ApiError

DEFAULT_CAPACITY = {"cpu": "8", "memory": "32Gi", "pods": "110"}
JOB_SECONDS = 2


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
    """Reports each bound pod as Running and Ready, and finishes deleted pods.

    A pod that is meant to end, as a Job's is, succeeds after JOB_SECONDS.
    """

    def __init__(self, cluster: JsonClient) -> None:
        self._cluster = cluster
        self._stopped = threading.Event()
        self._reporting = threading.Lock()
        self.broken_images: frozenset[str] = frozenset()

    def start(self) -> None:
        threading.Thread(target=self._follow_pods, name="kubelets", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def break_image(self, image: str) -> None:
        """New pods with this image go into ImagePullBackOff. The registry may be left out, and `*` is a wildcard."""
        self.broken_images |= {image}

    def fix_image(self, image: str) -> None:
        """Undoes `break_image`, and starts the pods that were waiting."""
        self.broken_images -= {image}
        with suppress(ConnectionError):  # every pod is looked at again when the API server is back
            self._report_all()

    def _follow_pods(self) -> None:
        while not self._stopped.wait(0.2):
            with suppress(ConnectionError, ApiError):  # the API server is down, or not yet up
                for event, pod in self._cluster.watch("v1", "Pod"):
                    if event != "DELETED":
                        self._report(pod)

    def _report_all(self) -> None:
        for pod in self._cluster.list("v1", "Pod"):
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
            elif missing := self._missing_images(pod):
                self._report_failed_pulls(pod, path, pod_status.stuck(pod, missing))
            elif status := self._next_status(pod):
                self._write(pod, path, status)

    def _write(self, pod: Json, path: str, status: Json) -> None:
        self._cluster.call("PUT", f"{path}/status", {**pod, "status": pod["status"] | status})

    def _missing_images(self, pod: Json) -> set[str]:
        """A pod that has started has its images already."""
        if pod["status"].get("phase") != "Pending":
            return set()
        patterns = [pattern for image in self.broken_images for pattern in (image, f"*/{image}")]
        images = {each["image"] for each in pod_status.containers(pod)}
        return {image for image in images if any(fnmatchcase(image, pattern) for pattern in patterns)}

    def _report_failed_pulls(self, pod: Json, path: str, status: Json) -> None:
        before, failures = pod_status.pull_failures(pod["status"]), pod_status.pull_failures(status)
        if failures == before:
            return
        self._write(pod, path, status)
        for image, reason in failures.items() - before.items():
            said = ("Failed", f'Failed to pull image "{image}": {pod_status.pull_error(image)}')
            if reason == pod_status.BACK_OFF:
                said = ("BackOff", f'Back-off pulling image "{image}"')
            self._cluster.create(pod_status.event(pod, *said))

    def _next_status(self, pod: Json) -> Json | None:
        """None if there is nothing new to report."""
        status = pod["status"]
        if status.get("phase") == "Pending":
            return pod_status.started(pod, "Running", ready=True)
        if status.get("phase") != "Running" or pod["spec"]["restartPolicy"] == "Always":
            return None
        left = JOB_SECONDS - (datetime.now(UTC) - datetime.fromisoformat(status["startTime"])).total_seconds()
        if left <= 0:
            return pod_status.started(pod, "Succeeded", ready=False)
        timer = threading.Timer(left, self._report_if_up, [pod])
        timer.daemon = True
        timer.start()
        return None

    def _report_if_up(self, pod: Json) -> None:
        with suppress(ConnectionError, ApiError):
            self._report(pod)
