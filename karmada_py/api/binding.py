"""ResourceBinding and ClusterResourceBinding: one template, what it needs, and where it was placed."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from karmada_py.api.base import InCrd, Int32, Int64, Json, Model, Time
from karmada_py.api.failover import Failback, FailoverBehavior, PurgeMode
from karmada_py.api.meta import Condition, KindInfo, Resource
from karmada_py.api.node_claim import NodeClaim
from karmada_py.api.placement import Placement
from karmada_py.api.policy import ConflictResolution, Suspension
from karmada_py.api.quantity import ResourceList
from karmada_py.api.sharing import Shared, SharedText, SharedWhileUsed

BINDING_API_VERSION = "work.karmada.io/v1alpha2"

# Always written whole. One entry for it in `managedFields`, not one a field, makes every write cheaper for the server.
_WHOLE = InCrd(**{"x-kubernetes-map-type": "atomic"})

ResourceHealth = Literal["", "Healthy", "Unhealthy", "Unknown"]


class ObjectReference(Model):
    """The template that a binding is for."""

    api_version: SharedText
    """Its API version."""
    kind: SharedText
    """Its kind."""
    namespace: SharedText = ""
    """Its namespace, unless it is cluster-scoped."""
    name: str
    """Its name."""
    uid: str = ""
    """Its UID."""
    resource_version: str = ""
    """Its version when the binding was last refreshed."""


class ComponentReplicaRequirements(Model):
    """What one replica of a component needs."""

    node_claim: NodeClaim | None = None
    resource_request: ResourceList = Field(default_factory=dict)
    """The resources that it requests."""
    priority_class_name: str = ""
    """The pod's PriorityClass."""


class ReplicaRequirements(ComponentReplicaRequirements):
    """What one replica needs."""

    namespace: str = ""
    """The namespace that it runs in."""


class Component(Model):
    """One of the pod templates of a workload that has several."""

    name: str
    """The component's name."""
    replicas: Int32
    """How many replicas it has."""
    replica_requirements: ComponentReplicaRequirements | None = None


class TargetCluster(Model):
    """A cluster that runs the workload."""

    name: str
    """The cluster's name."""
    replicas: Int32 = 0
    """Its share of the replicas."""


class GracefulEvictionTask(Model):
    """A copy that is leaving a cluster."""

    from_cluster: str
    """The cluster that it is leaving."""
    purge_mode: Literal["", PurgeMode] = ""
    """When the old copy is deleted."""
    replicas: Int32 | None = None
    """The replicas that it had there."""
    reason: str
    """Why, as one CamelCase word."""
    message: str = ""
    """Why, for people."""
    producer: str
    """The controller that asked for the eviction."""
    grace_period_seconds: Int32 | None = None
    """How long the move is expected to take."""
    suppress_deletion: bool | None = None
    """True keeps the old copy until someone sets this to false."""
    preserved_label_state: dict[str, str] = Field(default_factory=dict)
    """Labels for the replacement, read from the old copy's status."""
    creation_timestamp: Time | None = None
    """When the eviction began."""
    clusters_before_failover: tuple[str, ...] = ()
    """The clusters that ran the workload at that time."""


class BindingSnapshot(Model):
    """The placement of a workload that depends on this object."""

    namespace: str = ""
    """The namespace of the workload's binding."""
    name: str
    """The name of the workload's binding."""
    clusters: tuple[TargetCluster, ...] = ()
    """Where the workload runs."""


class BindingSuspension(Suspension):
    """Pauses scheduling or delivery."""

    scheduling: bool | None = None
    """Leave the binding unscheduled, for a queueing system to release."""


class SchedulePriority(Model):
    """Decides which waiting workload is scheduled first."""

    priority: Annotated[Int32, InCrd(default=0)] = 0
    """Higher goes first."""


class WorkloadAffinityGroups(Model):
    """The groups that the workload belongs to, each as `key=value`."""

    affinity_group: str = ""
    """It runs where the others of this group do."""
    anti_affinity_group: str = ""
    """It runs where the others of this group do not."""


class ResourceBindingSpec(Model):
    """The template's needs, its policy's wishes, and the scheduler's decision."""

    resource: Annotated[ObjectReference, _WHOLE]
    propagate_deps: bool = False
    """Also deliver the objects that the workload refers to."""
    replica_requirements: Annotated[ReplicaRequirements | None, _WHOLE, SharedWhileUsed()] = None
    replicas: Int32 = 0
    """How many replicas the template asks for."""
    components: tuple[Component, ...] = ()
    """The parts of a workload that has several pod templates."""
    clusters: tuple[Annotated[TargetCluster, Shared(32768)], ...] = ()
    """The scheduler's decision."""
    placement: Annotated[Placement | None, _WHOLE, SharedWhileUsed()] = None
    graceful_eviction_tasks: tuple[GracefulEvictionTask, ...] = ()
    """The copies that are leaving their clusters."""
    required_by: tuple[BindingSnapshot, ...] = ()
    """The workloads that depend on this object, which it follows."""
    scheduler_name: SharedText = ""
    """The scheduler, or the profile, that places it. Empty means default-scheduler."""
    failover: FailoverBehavior | None = None
    failback: Failback | None = None
    conflict_resolution: ConflictResolution = "Abort"
    """What to do if a member already has an object of this name that is not ours."""
    reschedule_triggered_at: Time | None = None
    """Set this later than `status.lastScheduledTime` to have the workload placed afresh."""
    suspension: BindingSuspension | None = None
    preserve_resources_on_deletion: bool | None = None
    """Leave the objects in the members when the template is deleted."""
    schedule_priority: SchedulePriority | None = None
    workload_affinity_groups: WorkloadAffinityGroups | None = None


class AggregatedStatusItem(Model):
    """The state of the copy in one cluster."""

    cluster_name: str
    """The cluster."""
    status: Json | None = None
    """The copy's own status."""
    applied: bool = False
    """Whether the member accepted it."""
    applied_message: str = ""
    """Why it did not."""
    health: ResourceHealth = ""
    """Whether the copy works."""


class ResourceBindingStatus(Model):
    """How scheduling and delivery went."""

    scheduler_observed_generation: Int64 = 0
    """The generation that the scheduler last dealt with."""
    scheduler_observing_affinity_name: str = ""
    """The term of `clusterAffinities` that is in use."""
    last_scheduled_time: Time | None = None
    """When it was last placed."""
    conditions: tuple[Annotated[Condition, Shared(1024)], ...] = ()
    """Scheduled and FullyApplied."""
    aggregated_status: tuple[AggregatedStatusItem, ...] = ()
    """The state of each copy."""


class Binding(Resource):
    """What the namespaced and the cluster-scoped binding share."""

    spec: ResourceBindingSpec
    status: ResourceBindingStatus = Field(default_factory=ResourceBindingStatus)


class ResourceBinding(Binding):
    """Records which clusters run a namespaced template, and how many replicas each has."""

    KIND: ClassVar[KindInfo] = KindInfo(
        BINDING_API_VERSION, "ResourceBinding", "resourcebindings", namespaced=True, short_names=("rb",)
    )


class ClusterResourceBinding(Binding):
    """Records which clusters hold a cluster-scoped template."""

    KIND: ClassVar[KindInfo] = KindInfo(
        BINDING_API_VERSION, "ClusterResourceBinding", "clusterresourcebindings", namespaced=False, short_names=("crb",)
    )
