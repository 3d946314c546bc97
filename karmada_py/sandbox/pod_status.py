"""What a kubelet reports about a pod, in its words."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Literal

from karmada_py.sandbox.client import Json

PULL_FAILED, BACK_OFF = "ErrImagePull", "ImagePullBackOff"
_STATUSES = {"initContainers": "initContainerStatuses", "containers": "containerStatuses"}


def containers(pod: Json) -> list[Json]:
    """Init containers first."""
    return [each for field in _STATUSES for each in pod["spec"].get(field, ())]


def pull_failures(status: Json) -> dict[str, str]:
    """The reason for each image that a pod's status says cannot be pulled."""
    statuses = (each for field in _STATUSES.values() for each in status.get(field, ()))
    reasons = {each["image"]: each["state"].get("waiting", {}).get("reason") for each in statuses}
    return {image: reason for image, reason in reasons.items() if reason in (PULL_FAILED, BACK_OFF)}


def started(pod: Json, phase: Literal["Running", "Succeeded", "Failed"], *, ready: bool) -> Json:
    """The status of a pod whose containers have all started."""
    since = pod["status"].get("startTime", _now())
    state = _running(since) if phase == "Running" else _ended(since, failed=phase == "Failed")
    states = {each["name"]: state for each in pod["spec"]["containers"]}
    for each in pod["spec"].get("initContainers", ()):
        states[each["name"]] = state if _is_sidecar(each) else _ended(since)
    why_not_ready = {"Running": "ContainersNotReady", "Succeeded": "PodCompleted", "Failed": "PodFailed"}[phase]
    return _status(pod, phase, states, why_not_ready="" if ready else why_not_ready)


def stuck(pod: Json, missing_images: Collection[str]) -> Json:
    """The status of a new pod with an image that cannot be pulled. The first failure is followed by a back-off."""
    since, tried = pod["status"].get("startTime", _now()), pull_failures(pod["status"])
    states, initialized = {}, True
    for each in containers(pod):
        image, is_init = each["image"], each not in pod["spec"]["containers"]
        if not initialized:
            state = {"waiting": {"reason": "PodInitializing"}}
        elif image in missing_images:
            back_off = f'Back-off pulling image "{image}": {PULL_FAILED}: {pull_error(image)}'
            reason, message = (BACK_OFF, back_off) if image in tried else (PULL_FAILED, pull_error(image))
            state, initialized = {"waiting": {"reason": reason, "message": message}}, not is_init
        else:
            state = _ended(since) if is_init and not _is_sidecar(each) else _running(since)
        states[each["name"]] = state
    return _status(pod, "Pending", states, why_not_ready="ContainersNotReady", initialized=initialized)


def pull_error(image: str) -> str:
    """As containerd words it."""
    return f'rpc error: code = NotFound desc = failed to pull and unpack image "{image}": {image}: not found'


def event(pod: Json, reason: str, message: str) -> Json:
    """A kubelet's Event about a pod's image."""
    metadata, now = pod["metadata"], _now()
    subject = {field: metadata[field] for field in ("name", "namespace", "uid")}
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"generateName": f"{metadata['name']}.x", "namespace": metadata["namespace"]},
        "involvedObject": {"apiVersion": "v1", "kind": "Pod", **subject},
        "source": {"component": "kubelet", "host": pod["spec"]["nodeName"]},
        "type": "Normal" if reason == "BackOff" else "Warning",
        "reason": reason,
        "message": message,
        "count": 1,
        "firstTimestamp": now,
        "lastTimestamp": now,
    }


def _status(pod: Json, phase: str, states: Json, *, why_not_ready: str, initialized: bool = True) -> Json:
    def container_status(container: Json) -> Json:
        state = states[container["name"]]
        ready = "waiting" not in state and (phase == "Pending" or not why_not_ready)
        named = {"name": container["name"], "image": container["image"]}
        return named | {"state": state, "ready": ready, "started": "running" in state}

    now = _now()
    obstacles = {
        "PodScheduled": "",
        "Initialized": "" if initialized else "ContainersNotInitialized",
        "ContainersReady": why_not_ready,
        "Ready": why_not_ready,
    }
    return {
        "phase": phase,
        "startTime": pod["status"].get("startTime", now),
        "conditions": [
            {"type": name, "status": str(not reason), "reason": reason, "lastTransitionTime": now}
            for name, reason in obstacles.items()
        ],
        **{name: list(map(container_status, pod["spec"].get(field, ()))) for field, name in _STATUSES.items()},
    }


def _is_sidecar(init_container: Json) -> bool:
    return init_container.get("restartPolicy") == "Always"


def _running(since: str) -> Json:
    return {"running": {"startedAt": since}}


def _ended(since: str, *, failed: bool = False) -> Json:
    outcome = {"exitCode": int(failed), "reason": "Error" if failed else "Completed"}
    return {"terminated": outcome | {"startedAt": since, "finishedAt": _now()}}


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
