"""Stands in for Karmada: writes bindings as its detector, its webhook and its scheduler leave them."""

import json
import uuid
from datetime import UTC, datetime

from karmada_py.api import keys
from tests.support import builders
from tests.support.harness import ref
from tests.support.stages.placement import Stage

LONG_AGO = "2020-01-01T00:00:00Z"
SUCCEEDED = "Binding has been scheduled successfully."
# With the defaults that its webhook fills in.
_WEIGHTED = {"replicaSchedulingType": "Divided", "replicaDivisionPreference": "Weighted"}
EVEN = {"replicaScheduling": _WEIGHTED}
DYNAMIC = {"replicaScheduling": _WEIGHTED | {"weightPreference": {"dynamicWeight": "AvailableReplicas"}}}


class Karmada(Stage):
    def bind(self, name, placement, replicas=2, *, on=None, kind="Deployment", term="", status=None, **spec):
        """With `on`, its scheduler has placed the binding there."""
        if "clusterAffinities" not in placement:
            placement = self.where() | placement
        running = {self.full(cluster): count for cluster, count in (on or {}).items()}
        cpu = 1 if kind != "ConfigMap" else None
        binding = builders.binding(placement, replicas, cpu, name=name, namespace=self.namespace, running=running)
        version = next(version for version, kinds in builders.APIS.items() if kind in kinds)
        binding["spec"]["resource"] |= {"apiVersion": version, "kind": kind, "uid": str(uuid.uuid4())}
        binding["spec"] |= {"schedulerName": "default-scheduler", "conflictResolution": "Abort", **spec}
        binding["metadata"] |= {
            "name": f"{name}-{kind.lower()}",
            "labels": {keys.POLICY_ID: str(uuid.uuid4()), keys.BINDING_ID: str(uuid.uuid4())},
            "annotations": {keys.POLICY_NAMESPACE: self.namespace, keys.POLICY_NAME: "policy"},
            "finalizers": ["karmada.io/binding-controller"],
        }
        if on is not None:
            # Go writes fields in the order of its structs, which is not ours.
            binding["metadata"]["annotations"][keys.APPLIED_PLACEMENT] = json.dumps(dict(reversed(placement.items())))
            said = {"type": "Scheduled", "status": "True", "reason": "Success", "message": SUCCEEDED}
            binding["status"] = {
                "conditions": [said | {"lastTransitionTime": LONG_AGO}],
                "lastScheduledTime": LONG_AGO,
                "schedulerObservedGeneration": 1,
                **({"schedulerObservingAffinityName": term} if term else {}),
                **(status or {}),
            }
        return self.plane.create(binding)

    def evict(self, binding, cluster):
        """As its taint manager does, in one write."""
        name, targets = self.full(cluster), self.plane.get(binding)["spec"]["clusters"]
        task = {"fromCluster": name, "producer": "TaintManager", "reason": "TaintUntolerated"}
        staying = [target for target in targets if target["name"] != name]
        return self.plane.patch(binding, {"spec": {"clusters": staying, "gracefulEvictionTasks": [task]}})

    def completed(self, *clusters):
        """The status that it collects from members where a Job has finished."""
        done = {"conditions": [{"type": "Complete", "status": "True"}]}
        return {"aggregatedStatus": [{"clusterName": self.full(name), "status": done} for name in clusters]}

    def hold_lease(self, name, renewed=None):
        now = (renewed or datetime.now(UTC)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        record = {"holderIdentity": "karmada", "leaseDurationSeconds": 3600, "renewTime": now}
        return self.plane.apply(ref("coordination.k8s.io/v1", "Lease", name, self.namespace) | {"spec": record})
