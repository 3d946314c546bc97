"""Which scheduler name a policy is stored with. The webhook and `plan` ask the same rule."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from karmada_py.api import keys
from karmada_py.api.config import ProfileSettings
from karmada_py.api.config.admission import AdmissionFiltering
from karmada_py.api.policy import DEFAULT_SCHEDULER


class Reason(StrEnum):
    """Why admission gave a policy its scheduler name, or left the name alone."""

    ASSIGNED = "Assigned"
    OVERRIDDEN = "Overridden"
    KEPT_ON_UPDATE = "KeptOnUpdate"
    OTHER_SCHEDULER = "OtherScheduler"
    ALREADY_OURS = "AlreadyOurs"
    BYPASSED = "Bypassed"
    UNCHANGED = "Unchanged"


class Verdict(NamedTuple):
    """The scheduler name with which a policy is stored, and why."""

    scheduler_name: str
    reason: Reason


class NameRule:
    """The admission rule that sets a policy's `schedulerName`."""

    def __init__(self, filtering: AdmissionFiltering, profiles: Sequence[ProfileSettings]) -> None:
        self._filtering = filtering
        self._ours = [profile.scheduler_name or DEFAULT_SCHEDULER for profile in profiles]
        self.hands_out = self._ours[0]

    def by_name_alone(self, requested: str) -> Verdict | None:
        """The verdict, if no namespace could change it."""
        name = requested or DEFAULT_SCHEDULER
        if name in self._ours:
            return Verdict(requested, Reason.ALREADY_OURS)
        if name != DEFAULT_SCHEDULER and not self._filtering.override_custom_schedulers:
            return Verdict(requested, Reason.OTHER_SCHEDULER)
        return None

    def on_create(self, requested: str, namespace: str, namespace_annotations: Mapping[str, str]) -> Verdict:
        """`namespace` is empty for a ClusterPropagationPolicy."""
        if verdict := self.by_name_alone(requested):
            return verdict
        if not self._takes(namespace, namespace_annotations):
            return Verdict(requested, Reason.BYPASSED)
        return Verdict(self.hands_out, Reason.ASSIGNED if requested in ("", DEFAULT_SCHEDULER) else Reason.OVERRIDDEN)

    def on_update(self, requested: str, stored: str) -> Verdict:
        """The name cannot change, so the manifest that we once gave ours must get it again, whatever the filters."""
        if verdict := self.by_name_alone(requested):
            return verdict
        if stored in self._ours:
            return Verdict(stored, Reason.KEPT_ON_UPDATE)
        return Verdict(requested, Reason.UNCHANGED)

    def _takes(self, namespace: str, annotations: Mapping[str, str]) -> bool:
        process, bypass = self._filtering.process_namespaces, self._filtering.bypass_namespaces
        if not namespace:
            return not process  # it reaches into every namespace, so it waits until the takeover does too
        if keys.ADMISSION in annotations:
            return annotations[keys.ADMISSION] == "true"
        return not _any_matches(bypass, namespace) and (not process or _any_matches(process, namespace))


def _any_matches(patterns: Sequence[str], namespace: str) -> bool:
    return any(re.search(pattern, namespace) for pattern in patterns)


PROBE = keys.ADMISSION_PROBE
