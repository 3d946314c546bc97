"""Simulated kubelets that let a test decide what becomes of pods."""

from collections.abc import Callable
from typing import Literal

from karmada_py.sandbox import nodes, pod_status
from karmada_py.sandbox.client import Json, JsonClient

Outcome = Literal["ready", "unready", "succeeded", "failed", "usual"]
"""A pod's usual outcome is to be ready, and then to succeed if it is a Job's."""
_PHASES = {"ready": "Running", "unready": "Running", "succeeded": "Succeeded", "failed": "Failed"}


class Kubelets(nodes.Kubelets):
    """Gives each bound pod its outcome, by default Running and Ready."""

    def __init__(self, cluster: JsonClient) -> None:
        super().__init__(cluster)
        self._outcome_of: Callable[[Json], Outcome] = lambda _: "ready"

    def set_outcome(self, outcome: Outcome | Callable[[Json], Outcome]) -> None:
        """Decides what becomes of pods, running ones included: one outcome for all, or a function of the pod."""
        with self._reporting:
            self._outcome_of = outcome if callable(outcome) else lambda _: outcome
        self._report_all()

    def _next_status(self, pod: Json) -> Json | None:
        current = _outcome_so_far(pod)
        if current in ("succeeded", "failed") or (wanted := self._outcome_of(pod)) == current:
            return None
        if wanted == "usual" and current != "unready":
            return super()._next_status(pod)
        wanted = "ready" if wanted == "usual" else wanted
        return pod_status.started(pod, _PHASES[wanted], ready=wanted == "ready")


def _outcome_so_far(pod: Json) -> Outcome | None:
    match pod["status"].get("phase"):
        case "Succeeded":
            return "succeeded"
        case "Failed":
            return "failed"
        case "Running":
            conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", [])}
            return "ready" if conditions.get("Ready") == "True" else "unready"
    return None
