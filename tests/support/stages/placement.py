"""One test's share of the host: a namespace, and clusters that only its policies select."""

from karmada_py.sandbox.client import ref
from tests.support import builders
from tests.support.harness import condition, consistently, eventually

PLACING = "--controllers=detector,scheduler"
BINDINGS = ("work.karmada.io/v1alpha2", "ResourceBinding")


class Stage:
    """Clusters are called by short names here, and have the namespace before their name on the host."""

    def __init__(self, plane, namespace):
        self.plane, self.namespace = plane, namespace

    def full(self, name):
        return f"{self.namespace}-{name}"

    def cluster(self, name, cpu=1000, labels=None, **more):
        labels = {"stage": self.namespace, **(labels or {})}
        return self.plane.create(builders.cluster(self.full(name), cpu, labels=labels, **more))

    def where(self, **labels):
        return builders.where(stage=self.namespace, **labels)

    def only(self, *names):
        return builders.only(*map(self.full, names))

    def policy(self, placement, name="policy", **more):
        return self.plane.create(builders.policy(self.namespace, self.where() | placement, name, **more))

    def app(self, name="app", replicas=2, **more):
        return self.plane.create(builders.deployment(self.namespace, name, replicas, **more))

    def binding(self, name="app", kind="deployment"):
        return self.plane.get(ref(*BINDINGS, f"{name}-{kind}", self.namespace))

    def bindings(self):
        return self.plane.list(*BINDINGS, self.namespace)

    def targets(self, binding):
        clusters = binding["spec"].get("clusters", [])
        return {each["name"].removeprefix(self.full("")): each.get("replicas", 0) for each in clusters}

    def placed(self, *name):
        """The placement, once the binding says that it is the scheduler's last word."""
        binding = self.binding(*name)
        assert condition(binding, "Scheduled")["status"] == "True", binding["status"]
        assert binding["status"]["schedulerObservedGeneration"] == binding["metadata"]["generation"]
        return self.targets(binding)

    def becomes(self, clusters, *name):
        __tracebackhide__ = True
        eventually(lambda: self.placed(*name), clusters)

    def refused(self, reason, *name):
        """Waits for the refusal, and returns its message."""
        __tracebackhide__ = True
        eventually(lambda: condition(self.binding(*name), "Scheduled")["reason"], reason)
        return condition(self.binding(*name), "Scheduled")["message"]

    def stays(self, probe, expected):
        __tracebackhide__ = True
        consistently(probe, expected, seconds=0.7)

    def holder(self, *name):
        notes = self.binding(*name)["metadata"].get("annotations", {})
        return notes.get("propagationpolicy.karmada.io/name") or notes.get("clusterpropagationpolicy.karmada.io/name")

    def events(self, obj):
        events = self.plane.list("v1", "Event", obj["metadata"].get("namespace", "default"))
        return {e["reason"]: e["message"] for e in events if e["involvedObject"]["uid"] == obj["metadata"]["uid"]}

    def said(self, policy, type_):
        """The message of a policy's condition, for its present generation."""
        now = self.plane.get(policy)
        assert now["status"]["observedGeneration"] == now["metadata"]["generation"]
        return condition(now, type_).get("message")
