"""JobSet: groups of identical Jobs that run together."""

from collections.abc import Iterator

from karmada_py.api.base import Json
from karmada_py.workloads.fields import objects_at
from karmada_py.workloads.interpreter.projects.lifecycle import Lifecycle, condition, is_one_of
from karmada_py.workloads.interpreter.projects.pod_sets import MOST_PODS, Part, PodSet, with_pod_sets


def _jobs(spec: Part) -> Iterator[PodSet]:
    for each in spec.each("replicatedJobs"):
        job = each.at("template.spec")
        at_once = min(job.count("parallelism", 1), job.count("completions", MOST_PODS))
        yield PodSet(each.get("name", str) or "", each.count("replicas", 1) * at_once, job.at("template"))


def _is_under_way(live: Json) -> bool:
    """One Job is enough, since the others may be waiting for it to end."""
    return any(
        each.get("ready") or each.get("succeeded") for each in objects_at(live, "status", "replicatedJobsStatus")
    )


_JOB_SET = Lifecycle(
    failed=[condition("Failed"), is_one_of(".status.terminalState", "Failed")],
    suspended=[condition("Suspended")],
    healthy=[_is_under_way],
    finished=[condition("Completed"), condition("Failed"), is_one_of(".status.terminalState", "Completed", "Failed")],
    counts=["restarts", "replicatedJobsStatus"],
)

RULES = {("jobset.x-k8s.io", "JobSet"): with_pod_sets(_JOB_SET.rule(), _jobs)}
