"""What the pure rules produce, judged by a real API server and kubectl. Namespaces stand in for members."""

import pytest

from karmada_py.api import keys
from karmada_py.sandbox.client import ref
from karmada_py.sandbox.errors import SandboxError
from karmada_py.workloads.manifest import member_manifest
from tests.support.builders.manifests import KINDS, container, holds, obj, template, workload

START, END = "2030-01-01T00:00:00Z", "2030-01-01T00:01:00Z"


class Propagated:
    def __init__(self, plane, namespace, raw):
        self.plane = plane
        self.host = plane.create({**raw, "metadata": {**raw["metadata"], "namespace": namespace}})
        self.member = plane.create(ref("v1", "Namespace", f"{namespace}-member"))["metadata"]["name"]

    def template(self):
        return template(self.plane.get(self.host))

    def deliver(self, **shares):
        manifest = member_manifest(self.template(), KINDS, **shares)
        manifest["metadata"]["namespace"] = self.member
        return self.plane.apply(KINDS.retain(manifest, self.plane.find(manifest)), "delivery")

    def report(self, live, *statuses):
        """Writes the sum to the host. Each status is that of one more member holding `live`."""
        seen = {"observedGeneration": live["metadata"].get("generation")}
        collected = {f"m{n}": KINDS.reflect_status(live | {"status": seen | each}) for n, each in enumerate(statuses)}
        if (status := KINDS.aggregate_status(self.template(), collected)) is not None:
            self.plane.call("PUT", f"{self.plane.path(self.host)}/status", self.template().load() | {"status": status})
        assert KINDS.aggregate_status(self.template(), collected) is None, "it would be written for ever"
        return self.plane.get(self.host)["status"]

    def rolled_out(self):
        where = f"{self.host['kind']}/web", "-n", self.host["metadata"]["namespace"]
        return "waiting" not in self.plane.kubectl("rollout", "status", "--watch=false", *where).lower()


@pytest.fixture
def propagate(plane, namespace):
    return lambda raw: Propagated(plane, namespace, raw)


def ready(count):
    return dict.fromkeys(("replicas", "readyReplicas", "updatedReplicas", "availableReplicas"), count)


def test_a_member_chooses_its_own_addresses_and_keeps_them(propagate, plane):
    spec = {"type": "LoadBalancer", "externalTrafficPolicy": "Local", "ports": [{"port": 80}]}
    service = propagate(obj("Service", spec=spec))
    first = service.deliver()
    assert first["spec"]["ports"][0]["nodePort"] != service.host["spec"]["ports"][0]["nodePort"]
    plane.patch(service.host, {"metadata": {"labels": {"edited": "yes"}}})
    assert service.deliver()["spec"] == first["spec"]
    address = {"loadBalancer": {"ingress": [{"ip": "192.0.2.1", "ipMode": "VIP"}]}}
    assert service.report(first, address, address) == address


def test_a_node_port_that_the_user_chose_goes_along(propagate):
    service = propagate(obj("Service", spec={"type": "NodePort", "ports": [{"port": 80, "nodePort": 30007}]}))
    assert member_manifest(service.template(), KINDS)["spec"]["ports"][0]["nodePort"] == 30007


def test_retained_replicas_survive_applies_before_and_after_the_member_scales(propagate, plane):
    app = propagate(workload(meta={"labels": {keys.RETAIN_REPLICAS: "true"}}, replicas=6))
    live = app.deliver(replicas=3)
    assert app.deliver(replicas=4)["spec"]["replicas"] == 3
    plane.call("PATCH", f"{plane.path(live)}/scale", {"spec": {"replicas": 9}}, "application/merge-patch+json")
    assert app.deliver(replicas=4)["spec"]["replicas"] == 9
    plane.patch(app.host, {"metadata": {"labels": None}})
    assert app.deliver(replicas=4)["spec"]["replicas"] == 4


def test_redividing_a_job_changes_only_its_parallelism(propagate):
    job = propagate(workload("Job", parallelism=4, completions=8, ttlSecondsAfterFinished=0))
    first = job.deliver(replicas=2, completions=4)["spec"]
    assert (first["completions"], first.get("ttlSecondsAfterFinished")) == (4, None)
    assert job.deliver(replicas=3, completions=6)["spec"] == first | {"parallelism": 3}


def test_a_pod_can_be_applied_again(propagate):
    pod = propagate(obj("Pod", spec={"containers": [container()]}))
    assert pod.deliver()["spec"] == pod.deliver()["spec"]


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_rollout_status_waits_for_every_copy_of_a_duplicated_workload(propagate, plane, kind):
    app = propagate(workload(kind, replicas=3))
    live = app.deliver()
    assert app.report(live, ready(3), ready(2))["readyReplicas"] == 5
    assert not app.rolled_out()
    app.report(live, ready(3), ready(3))
    assert app.rolled_out()
    plane.patch(app.host, {"spec": {"minReadySeconds": 1}})
    app.report(live, ready(3), ready(3))
    assert not app.rolled_out()
    app.report(app.deliver(), ready(3), ready(3))
    assert app.rolled_out()


def test_rollout_status_fails_when_one_member_has_stalled(propagate):
    app = propagate(workload(replicas=2))
    stalled = holds("Progressing", "False", reason="ProgressDeadlineExceeded", lastTransitionTime=END)
    available = holds("Available", lastTransitionTime=START)
    status = app.report(app.deliver(), ready(2) | {"conditions": [available]}, {"conditions": [stalled]})
    assert status["conditions"][0]["message"] == "Too few replicas are available in m1."
    with pytest.raises(SandboxError, match="progress deadline"):
        app.rolled_out()


def test_rollout_status_follows_a_daemon_set(propagate):
    agent = propagate(workload("DaemonSet"))
    done = dict.fromkeys(("desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable", "numberReady"), 2)
    agent.report(agent.deliver(), done, done | {"numberAvailable": 1})
    assert not agent.rolled_out()
    agent.report(agent.deliver(), done, done)
    assert agent.rolled_out()


CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
NIGHTLY = {"schedule": "@daily", "jobTemplate": {"spec": workload("Job")["spec"]}}
ROUTE = {"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}}
ADDRESS = {"loadBalancer": {"ingress": [{"hostname": "lb.example"}]}}


@pytest.mark.parametrize(
    ("raw", "each", "total"),
    [
        (workload("ReplicaSet"), ready(1), {"readyReplicas": 2}),
        (obj("Pod", spec={"containers": [container()]}), {"phase": "Running"}, {"phase": "Running"}),
        (obj("PersistentVolumeClaim", spec=CLAIM), {"phase": "Bound"}, {"phase": "Bound"}),
        (obj("PodDisruptionBudget", spec={"minAvailable": 1}), {"currentHealthy": 1}, {"currentHealthy": 2}),
        (obj("CronJob", spec=NIGHTLY), {"lastScheduleTime": END}, {"lastScheduleTime": END}),
        (obj("Ingress", spec=ROUTE), ADDRESS, ADDRESS),
    ],
)
def test_the_host_accepts_the_summed_status(propagate, raw, each, total):
    propagated = propagate(raw)
    assert propagated.report(propagated.deliver(), each, each).items() >= total.items()


RUNNING = {"startTime": START, "active": 1, "ready": 1, "succeeded": 1}
COMPLETE = {"startTime": START, "completionTime": END, "succeeded": 2, "conditions": [holds("Complete")]}
FAILED = {"startTime": START, "failed": 1, "conditions": [holds("Failed", lastTransitionTime=END)]}


@pytest.mark.parametrize(
    ("first", "meanwhile", "outcome"),
    [(COMPLETE, [], ["SuccessCriteriaMet", "Complete"]), (FAILED, ["FailureTarget"], ["FailureTarget", "Failed"])],
)
def test_a_job_ends_when_its_last_part_does(propagate, first, meanwhile, outcome):
    job = propagate(workload("Job", parallelism=2, completions=4))
    live = job.deliver()

    def conditions(*statuses):
        return [each["type"] for each in job.report(live, *statuses).get("conditions", [])]

    assert conditions(RUNNING, RUNNING) == conditions({}, RUNNING) == []
    assert conditions(first, RUNNING) == meanwhile
    assert conditions(first, COMPLETE) == conditions(RUNNING, RUNNING) == outcome
    assert job.template().finished


def rolling(total, updated, ready, **more):
    return {"replicas": total, "updatedReplicas": updated, "readyReplicas": ready, "availableReplicas": ready, **more}


def daemons(updated, available):
    return {"desiredNumberScheduled": 2, "updatedNumberScheduled": updated, "numberAvailable": available}


TIMED_OUT = [holds("Progressing", "False", reason="ProgressDeadlineExceeded")]
TWO = {"replicas": 2}


@pytest.mark.parametrize(
    ("kind", "spec", "statuses"),
    [
        ("Deployment", TWO, [rolling(3, 2, 2), rolling(2, 1, 2), rolling(3, 3, 2), rolling(3, 3, 3)]),
        ("Deployment", TWO, [rolling(2, 2, 2, conditions=TIMED_OUT), rolling(2, 2, 2)]),
        ("StatefulSet", TWO, [rolling(2, 1, 2), rolling(2, 2, 1), rolling(2, 2, 2, availableReplicas=0)]),
        (
            "StatefulSet",
            TWO | {"updateStrategy": {"rollingUpdate": {"partition": 1}}},
            [rolling(2, 0, 2), rolling(2, 1, 2)],
        ),
        (
            "StatefulSet",
            TWO | {"updateStrategy": {"type": "RollingUpdate"}},
            [rolling(2, 2, 2, currentRevision="1", updateRevision=each) for each in "12"],
        ),
        ("DaemonSet", {}, [daemons(1, 2), daemons(2, 1), daemons(2, 2), daemons(2, 2) | {"observedGeneration": 0}]),
    ],
)
def test_healthy_is_what_kubectl_calls_done(propagate, plane, kind, spec, statuses):
    app, ours, kubectls = propagate(workload(kind, **spec)), [], []
    for status in statuses:
        body = plane.get(app.host) | {"status": {"observedGeneration": 1, **status}}
        ours.append(KINDS.health(plane.call("PUT", f"{plane.path(app.host)}/status", body)) == "Healthy")
        try:
            kubectls.append(app.rolled_out())
        except SandboxError as error:
            kubectls.append("progress deadline" not in str(error) and error)
    assert ours == kubectls
    assert set(ours) == {True, False}
