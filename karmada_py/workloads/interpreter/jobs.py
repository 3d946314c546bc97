"""What is particular to a Job: its completions are divided among clusters, and its pods' labels are generated."""

from karmada_py.api.base import Json
from karmada_py.workloads.fields import dig, drop, group_kind, objects_at

JOB = ("batch", "Job")
_OFFSET_VARIABLE = "JOB_COMPLETION_INDEX_OFFSET"
_JOB_UID_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")
_JOB_NAME_LABELS = ("job-name", "batch.kubernetes.io/job-name")


def job_completions(raw: Json) -> int | None:
    """What there is to apportion among the clusters, if this is a Job with a fixed number of completions."""
    count = dig(raw, "spec", "completions")
    return count if group_kind(raw) == JOB and isinstance(count, int) else None


def revise_completions(manifest: Json, completions: int) -> None:
    if job_completions(manifest) is not None:
        manifest["spec"]["completions"] = completions


def is_job(api_version: str, kind: str) -> bool:
    return kind == "Job" and api_version == "batch/v1"


def is_indexed_job(raw: Json) -> bool:
    return is_job(raw["apiVersion"], raw["kind"]) and dig(raw, "spec", "completionMode") == "Indexed"


def has_index_rules(raw: Json) -> bool:
    """Whether an Indexed Job's outcome depends on all its indexes together, which no part could judge."""
    return any(dig(raw, "spec", name) is not None for name in ("successPolicy", "maxFailedIndexes"))


def set_index_offset(job: Json, offset: int) -> None:
    """Tells every container where its part begins. A value that the template has, for running whole, is replaced."""
    variable = {"name": _OFFSET_VARIABLE, "value": str(offset)}
    for section in ("initContainers", "containers"):
        for container in objects_at(job, "spec", "template", "spec", section):
            env = [variable if each.get("name") == _OFFSET_VARIABLE else each for each in objects_at(container, "env")]
            container["env"] = env if variable in env else [*env, variable]


def drop_generated_job_labels(job: Json) -> None:
    """Each cluster generates them for the pods, from the UID that the Job has there."""
    if not dig(job, "spec", "manualSelector"):
        drop(job, "spec", "selector")
        for label in _JOB_UID_LABELS:
            drop(job, "metadata", "labels", label)
        for label in (*_JOB_UID_LABELS, *_JOB_NAME_LABELS):
            drop(job, "spec", "template", "metadata", "labels", label)
