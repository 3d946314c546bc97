"""Turns a template into the object that one member should have, without what is true only of the host."""

from collections.abc import Callable
from typing import Any

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.workloads.fields import dig, drop, group_kind, objects_at, put
from karmada_py.workloads.interpreter.kinds import Kinds
from karmada_py.workloads.member_state import MemberObjectState
from karmada_py.workloads.metadata import without_bookkeeping
from karmada_py.workloads.template import Template

# With these, the same tool on a member would take the copy for its own, and prune it.
_OWNERSHIP_PREFIXES = (
    "applyset.kubernetes.io/",
    "argocd.argoproj.io/installation-id",
    "argocd.argoproj.io/instance",
    "argocd.argoproj.io/tracking-id",
    "helm.toolkit.fluxcd.io/",
    "kustomize.toolkit.fluxcd.io/",
    "meta.helm.sh/",
)
_MANAGED_BY_HELM = (keys.APP_MANAGED_BY, "Helm")
_JOB_UID_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")
_JOB_NAME_LABELS = ("job-name", "batch.kubernetes.io/job-name")
_TOKEN_VOLUME = "kube-api-access-"


def member_manifest(
    template: Template, kinds: Kinds, *, replicas: int | None = None, completions: int | None = None
) -> Json:
    """The object before overrides. `replicas` and a Job's `completions` are this member's shares; None keeps all."""
    manifest = template.load()
    manifest.pop("status", None)
    manifest["metadata"] = _metadata(template, manifest["metadata"])
    for *parents, name in template.host_chosen:
        holder: Any = manifest
        for step in parents:
            holder = holder[step]
        holder.pop(name, None)
    if prune := _PRUNERS.get(group_kind(manifest)):
        prune(manifest)
    # An absent count is the member's to default, and counted as that default when it was placed.
    path = kinds.rule_for(manifest).replicas
    if replicas is not None and path and (dig(manifest, *path) is not None or replicas != template.replicas):
        put(manifest, path, replicas)
    if completions is not None and job_completions(manifest) is not None:
        manifest["spec"]["completions"] = completions
    return manifest


def job_completions(raw: Json) -> int | None:
    """What there is to apportion among the clusters, if this is a Job with a fixed number of completions."""
    count = dig(raw, "spec", "completions")
    return count if group_kind(raw) == ("batch", "Job") and isinstance(count, int) else None


def _metadata(template: Template, host: Json) -> Json:
    state = MemberObjectState(portable(host.get("annotations") or {}))
    state.template_uid, state.template_generation = template.uid, template.generation
    state.template_revision = template.revision
    metadata = {
        "name": template.key.name,
        "namespace": template.key.namespace,
        "labels": portable(host.get("labels") or {}),
        "annotations": dict(state.annotations),
    }
    return {name: value for name, value in metadata.items() if value}


def portable(marks: dict[str, str]) -> dict[str, str]:
    """The labels or annotations that go to a member."""
    return {
        key: value
        for key, value in without_bookkeeping(marks).items()
        if not key.startswith(_OWNERSHIP_PREFIXES) and (key, value) != _MANAGED_BY_HELM and key != keys.TEMPLATES_ONLY
    }


def drop_generated_job_labels(job: Json) -> None:
    """Each cluster generates them for the pods, from the UID that the Job has there."""
    if not dig(job, "spec", "manualSelector"):
        drop(job, "spec", "selector")
        for label in _JOB_UID_LABELS:
            drop(job, "metadata", "labels", label)
        for label in (*_JOB_UID_LABELS, *_JOB_NAME_LABELS):
            drop(job, "spec", "template", "metadata", "labels", label)


def _job(job: Json) -> None:
    drop_generated_job_labels(job)
    # A member that deleted the finished Job would be given it again.
    drop(job, "spec", "ttlSecondsAfterFinished")


def _service(service: Json) -> None:
    if "None" not in (dig(service, "spec", "clusterIP"), *(dig(service, "spec", "clusterIPs") or ())):
        drop(service, "spec", "clusterIP")
        drop(service, "spec", "clusterIPs")


def _service_account(account: Json) -> None:
    _drop_named(account, "secrets", f"{account['metadata']['name']}-token-")


def _secret(secret: Json) -> None:
    if secret.get("type") == "kubernetes.io/service-account-token":
        drop(secret, "data")
        drop(secret, "metadata", "annotations", "kubernetes.io/service-account.uid")


def _pod(pod: Json) -> None:
    # Admission works these out on each cluster, and refuses a pod that arrives with other values.
    for name in ("priority", "preemptionPolicy", "overhead", "ephemeralContainers"):
        drop(pod, "spec", name)
    _drop_named(pod.get("spec") or {}, "volumes", _TOKEN_VOLUME)
    for container in (*objects_at(pod, "spec", "initContainers"), *objects_at(pod, "spec", "containers")):
        _drop_named(container, "volumeMounts", _TOKEN_VOLUME)


def _volume(volume: Json) -> None:
    drop(volume, "spec", "claimRef", "uid")
    drop(volume, "spec", "claimRef", "resourceVersion")


def _cluster_role(role: Json) -> None:
    if role.get("aggregationRule"):
        drop(role, "rules")


def _drop_named(holder: Json, section: str, prefix: str) -> None:
    if kept := [item for item in objects_at(holder, section) if not str(item.get("name")).startswith(prefix)]:
        holder[section] = kept
    else:
        drop(holder, section)


_PRUNERS: dict[tuple[str, str], Callable[[Json], None]] = {
    ("batch", "Job"): _job,
    ("", "Service"): _service,
    ("", "ServiceAccount"): _service_account,
    ("", "Secret"): _secret,
    ("", "Pod"): _pod,
    ("", "PersistentVolume"): _volume,
    ("", "Namespace"): lambda namespace: drop(namespace, "spec"),
    ("rbac.authorization.k8s.io", "ClusterRole"): _cluster_role,
}
