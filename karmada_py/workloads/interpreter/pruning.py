"""What is true of a built-in kind only on the host, and is removed from the manifest before it goes to a member."""

from karmada_py.api.base import Json
from karmada_py.workloads.fields import dig, drop, objects_at
from karmada_py.workloads.interpreter.jobs import drop_generated_job_labels

_TOKEN_VOLUME = "kube-api-access-"
_JOB_CONTROLLER = "kubernetes.io/job-controller"


def job(manifest: Json) -> None:
    drop_generated_job_labels(manifest)
    # A member that deleted the finished Job would be given it again.
    drop(manifest, "spec", "ttlSecondsAfterFinished")
    _drop_job_manager(manifest)


def cron_job(manifest: Json) -> None:
    _drop_job_manager(dig(manifest, "spec", "jobTemplate") or {})


def _drop_job_manager(job: Json) -> None:
    # Any other value keeps the host's Job controller away, and would keep the member's away too.
    if dig(job, "spec", "managedBy") != _JOB_CONTROLLER:
        drop(job, "spec", "managedBy")


def service(manifest: Json) -> None:
    if "None" not in (dig(manifest, "spec", "clusterIP"), *(dig(manifest, "spec", "clusterIPs") or ())):
        drop(manifest, "spec", "clusterIP")
        drop(manifest, "spec", "clusterIPs")


def service_account(account: Json) -> None:
    _drop_named(account, "secrets", f"{account['metadata']['name']}-token-")


def secret(manifest: Json) -> None:
    if manifest.get("type") == "kubernetes.io/service-account-token":
        drop(manifest, "data")
        drop(manifest, "metadata", "annotations", "kubernetes.io/service-account.uid")


def pod(manifest: Json) -> None:
    # Admission works these out on each cluster, and refuses a pod that arrives with other values.
    for name in ("priority", "preemptionPolicy", "overhead", "ephemeralContainers"):
        drop(manifest, "spec", name)
    _drop_named(manifest.get("spec") or {}, "volumes", _TOKEN_VOLUME)
    for container in (*objects_at(manifest, "spec", "initContainers"), *objects_at(manifest, "spec", "containers")):
        _drop_named(container, "volumeMounts", _TOKEN_VOLUME)


def volume(manifest: Json) -> None:
    drop(manifest, "spec", "claimRef", "uid")
    drop(manifest, "spec", "claimRef", "resourceVersion")


def namespace(manifest: Json) -> None:
    drop(manifest, "spec")


def cluster_role(role: Json) -> None:
    if role.get("aggregationRule"):
        drop(role, "rules")


def _drop_named(holder: Json, section: str, prefix: str) -> None:
    if kept := [item for item in objects_at(holder, section) if not str(item.get("name")).startswith(prefix)]:
        holder[section] = kept
    else:
        drop(holder, section)
