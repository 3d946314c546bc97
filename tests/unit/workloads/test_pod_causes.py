"""A cause is the member's own words, and changes only when the fault does."""

from datetime import datetime, timedelta

from karmada_py.workloads import pod_causes
from tests.support.builders.pods import CREATED, ended, event, pod, running, unschedulable, waiting

OUT_OF_MEMORY = {"restartCount": 3, "lastState": ended(137, "OOMKilled")["state"]}
CRASHED = "CrashLoopBackOff in container app: it ended with OOMKilled, exit code 137"


def said(*looks, minutes=1):
    """The different causes that a series of looks, each at one pod, would write."""
    causes, now = [""], datetime.fromisoformat(CREATED) + timedelta(minutes=minutes)
    for raw in looks:
        pods = pod_causes.troubled([raw])
        found = [cause for each in pods for cause in pod_causes.causes_in_status(each)]
        if (cause := pod_causes.choose_cause(causes[-1], found, pods, now)) != causes[-1]:
            causes.append(cause)
    return causes[1:]


def test_a_pull_that_is_retried_is_one_fault():
    failed, pausing = (
        pod(waiting("ErrImagePull", "not\nfound")),
        pod(waiting("ImagePullBackOff", "Back-off"), name="web-2"),
    )
    assert said(failed, pausing, failed) == ["ImagePullBackOff in container app: ErrImagePull: not found"]


def test_a_crash_loop_is_one_fault_through_all_its_rounds():
    rounds = [
        waiting("CrashLoopBackOff", "back-off 10s"),
        running(),
        ended(1),
        waiting("CrashLoopBackOff", "back-off 20s"),
    ]
    assert said(*(pod(status | OUT_OF_MEMORY) for status in rounds)) == [CRASHED]


def test_a_crash_loop_is_over_once_the_container_has_run_for_long():
    looks = pod(waiting("CrashLoopBackOff") | OUT_OF_MEMORY), pod(running() | OUT_OF_MEMORY)
    assert said(*looks, minutes=11) == [CRASHED, ""]


def test_the_schedulers_counts_are_no_news_but_its_reasons_are():
    messages = ["0/2 nodes: 2 Insufficient cpu.", "0/13 nodes: 13 Insufficient cpu.", "0/2 nodes: 2 had a taint."]
    assert said(*map(unschedulable, messages)) == [f"Unschedulable: {messages[0]}", f"Unschedulable: {messages[2]}"]


def test_another_fault_takes_the_place_of_one_that_has_ended():
    looks = unschedulable("full"), pod(waiting("CreateContainerConfigError", 'secret "db" not found'))
    assert said(*looks)[1:] == ['CreateContainerConfigError in container app: secret "db" not found']


def test_pods_that_are_starting_or_leaving_have_no_cause():
    leaving = pod(waiting("ErrImagePull"), meta={"deletionTimestamp": CREATED})
    assert said(pod(waiting("ContainerCreating")), pod(running()), leaving) == []


def test_a_refusal_counts_until_a_pod_is_created():
    refused = event("FailedCreate", "exceeded quota", second=5)
    assert pod_causes.causes_in_workload_events([refused, event("SuccessfulCreate", second=5)]) == [
        "FailedCreate: exceeded quota"
    ]
    assert pod_causes.causes_in_workload_events([refused, event("SuccessfulCreate", second=6)]) == []


def test_a_pods_events_count_only_in_the_phase_that_they_hold_it_in():
    events = [event("FailedMount", "no such Secret"), event("Unhealthy", "Readiness probe failed"), event("Pulled")]
    assert pod_causes.causes_in_pod_events(pod(phase="Pending"), events) == ["FailedMount: no such Secret"]
    assert pod_causes.causes_in_pod_events(pod(), events) == ["Unhealthy: Readiness probe failed"]
