"""Leaves alone what belongs to the member, when an object that it already has is applied again.

Server-side apply keeps every field that we never state, such as a Service's IPs, a ServiceAccount's token Secrets or a
Pod's token volume. This module deals with the fields that we do state.
"""

from collections.abc import Iterable
from typing import Any

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.workloads.fields import Path, copy_of, dig, drop, group_kind, group_of, objects_at, put
from karmada_py.workloads.interpreter.kinds import Kinds
from karmada_py.workloads.manifest import drop_generated_job_labels
from karmada_py.workloads.member_state import MemberObjectState
from karmada_py.workloads.ownership import operations_on, set_by_update
from karmada_py.workloads.replacement import is_predecessor
from karmada_py.workloads.template import TemplateKey

_FIXED_ONCE_SET = {
    ("", "Service"): ("clusterIP", "clusterIPs", "healthCheckNodePort"),
    ("", "PersistentVolumeClaim"): ("volumeName",),
    ("", "PersistentVolume"): ("claimRef",),
    ("", "Pod"): ("nodeName", "serviceAccountName", "serviceAccount"),
}
_FIXED_IN_JOB = ("completions", "completionMode", "podFailurePolicy", "successPolicy", "backoffLimitPerIndex")
_PULL_SECRETS, _SUSPEND = ("imagePullSecrets",), ("spec", "suspend")


def manifest_to_apply(manifest: Json, live: Json | None, kinds: Kinds, *, autoscaled: bool = False) -> Json:
    """`autoscaled` says that an HPA on the member scales the object. Neither argument is changed.

    The result may carry `live`'s resourceVersion, and then applying it fails with a conflict if `live` was stale.
    """
    kind, rule = group_kind(manifest), kinds.rule_for(manifest)
    shared = _PULL_SECRETS if kind == ("", "ServiceAccount") else _SUSPEND if rule.finished else None
    if shared and (stated := dig(manifest, *shared)) is not None:
        state = MemberObjectState.of(manifest)
        state.last_stated = stated
        manifest = state.written_to(manifest)
    if live is None:
        return manifest
    manifest = copy_of(manifest)
    if rule.replicas and retains_replicas(manifest, autoscaled) and not _must_scale_up(manifest, live, rule.replicas):
        _keep(manifest, live, rule.replicas)
    if kind == ("", "ServiceAccount"):
        _keep_added_items(manifest, live, _PULL_SECRETS, _stated_pull_secrets(live))
    if kind == ("", "Pod"):
        _keep_added_items(manifest, live, ("spec", "tolerations"), [])
    if shared == _SUSPEND and dig(manifest, *_SUSPEND) == MemberObjectState.of(live).last_stated:
        _keep(manifest, live, _SUSPEND)  # a queueing controller decides, until the template's own value changes
    # Keeping what a different object has fixed would pass that object off as this one.
    if not _is_another_object(live, manifest):
        _keep_fixed_fields(manifest, live)
    return manifest


def retains_replicas(manifest: Json, autoscaled: bool) -> bool:
    """Whether the member decides the replica count."""
    return autoscaled or dig(manifest, "metadata", "labels", keys.RETAIN_REPLICAS) == "true"


def autoscaled_by(autoscalers: Iterable[Json]) -> set[TemplateKey]:
    """The objects that a member's HorizontalPodAutoscalers scale."""
    return {
        TemplateKey(
            group_of(target.get("apiVersion", "")), target["kind"], hpa["metadata"]["namespace"], target["name"]
        )
        for hpa in autoscalers
        if (target := dig(hpa, "spec", "scaleTargetRef"))
    }


def _is_another_object(live: Json, manifest: Json) -> bool:
    """A template from a backup has a new UID, but the same content."""
    revision = MemberObjectState.of(manifest).template_revision
    return is_predecessor(live, manifest) and MemberObjectState.of(live).template_revision != revision


def _must_scale_up(manifest: Json, live: Json, path: Path) -> bool:
    """A move raises an autoscaled count once. From then on it is the autoscaler's again."""
    is_new_order = MemberObjectState.of(manifest).scale_to not in (None, MemberObjectState.of(live).scale_to)
    return is_new_order and (dig(manifest, *path) or 0) > (dig(live, *path) or 0)


def _stated_pull_secrets(live: Json) -> list[Json]:
    """Those that a template put there. At a takeover that is all of them, unless a controller has written the list."""
    if dig(live, "metadata", "labels", keys.MANAGED) is None and operations_on(live, _PULL_SECRETS) == {"Apply"}:
        return objects_at(live, *_PULL_SECRETS)
    stated = MemberObjectState.of(live).last_stated
    return stated if isinstance(stated, list) else []


def _keep(manifest: Json, live: Json, path: Path) -> None:
    value = dig(live, *path)
    if value is None or set_by_update(live, path):
        drop(manifest, *path)
    else:  # leaving out a field that is ours alone would reset it
        _restate(manifest, live, path, value)


def _keep_added_items(manifest: Json, live: Json, path: Path, stated_before: list[Json]) -> None:
    """For a list that an apply replaces whole, and that the member adds to."""
    ours, found = objects_at(manifest, *path), objects_at(live, *path)
    kept = [item for item in found if item in ours or item not in stated_before]
    if any(item not in ours for item in kept):
        _restate(manifest, live, path, kept + [item for item in ours if item not in kept])
    elif found and not ours:
        _restate(manifest, live, path, [])  # whoever wrote the list last owns it, so leaving it out removes nothing


def _restate(manifest: Json, live: Json, path: Path, value: Any) -> None:
    """States a value that was worked out from `live`, and so must not undo a change made since."""
    put(manifest, path, value)
    if version := dig(live, "metadata", "resourceVersion"):
        manifest["metadata"]["resourceVersion"] = version


def _keep_fixed_fields(manifest: Json, live: Json) -> None:
    for name in _FIXED_ONCE_SET.get(group_kind(manifest), ()):
        if dig(manifest, "spec", name) and (value := dig(live, "spec", name)):
            manifest["spec"][name] = value
    if group_kind(manifest) == ("batch", "Job"):
        _keep_job(manifest, copy_of(live))


def _keep_job(manifest: Json, live: Json) -> None:
    drop_generated_job_labels(live)
    # Until it first runs, a suspended Job may still be told where to run.
    unstarted = dig(live, "spec", "suspend") and not dig(live, "status", "startTime")
    # An Indexed Job is resized by changing both counts together.
    is_resized = dig(live, "spec", "completionMode") == "Indexed" and (
        dig(manifest, "spec", "completions") == dig(manifest, "spec", "parallelism")
    )
    for name in (*_FIXED_IN_JOB, "template"):
        if (name == "template" and unstarted) or (name == "completions" and is_resized):
            continue
        if (value := dig(live, "spec", name)) is None:
            drop(manifest, "spec", name)
        else:
            put(manifest, ("spec", name), value)
