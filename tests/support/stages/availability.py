"""The workloads of one namespace, and what their users do to them."""

from contextlib import contextmanager
from dataclasses import replace

from tests.support.builders import CORDON, binding, only
from tests.support.chaos.workloads import Strategy, Workload
from tests.support.harness import condition, eventually, ref

BOTH = ("a", "b")


class Scene:
    def __init__(self, rig, namespace):
        self.rig, self.namespace = rig, namespace
        rig.host.apply(ref("v1", "Namespace", namespace))

    @property
    def workloads(self):
        return [each for each in self.rig.workloads.values() if each.namespace == self.namespace]

    def __getitem__(self, name):
        return self.rig.workloads[self.namespace, name]

    def add(self, name, strategy, clusters=BOTH, replicas=2, **more):
        self.rig.apply(Workload(self.namespace, name, strategy, clusters, replicas, **more))
        return self[name]

    def edit(self, name, **changes):
        self.rig.apply(replace(self[name], **changes))

    def settle_three(self):
        self.add("scaled", Strategy.DYNAMIC)
        self.add("moved", Strategy.AGGREGATED, ("a",))
        self.add("deleted", Strategy.DUPLICATED, replicas=1)
        self.rig.check()

    def burst(self, new=4):
        """One edit of every sort."""
        for number, strategy in zip(range(new), list(Strategy) * new, strict=False):
            self.add(f"new-{number}", strategy)
        self.edit("scaled", replicas=5)
        self.edit("moved", clusters=("b",))
        self.rig.delete(self["deleted"])

    def settle_on_b(self):
        """While a is cordoned. Otherwise it would be the first choice of each, or get half."""
        for strategy in (Strategy.DYNAMIC, Strategy.ONE_CLUSTER, Strategy.IN_ORDER):
            self.add(strategy.value, strategy)
        placements = self.rig.check()
        assert [placements[each.key] for each in self.workloads] == [{"b": 2}] * 3

    @contextmanager
    def cordoned(self, name):
        host, cluster = self.rig.host, ref("cluster.karmada.io/v1alpha1", "Cluster", name)
        host.patch(cluster, {"spec": {"taints": [CORDON]}})
        # Its refusal shows that the leader has seen the cordon.
        probe = binding(only(name), name="probe", namespace=self.namespace)
        eventually(lambda: self._is_refused(probe))
        yield
        host.patch(cluster, {"spec": {"taints": None}})

    def _is_refused(self, probe):
        host = self.rig.host
        host.create(probe)
        said = eventually(lambda: condition(host.get(probe), "Scheduled"))
        host.delete(probe)
        return said["status"] == "False"
