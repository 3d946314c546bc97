"""Every label, annotation, finalizer and taint key that karmada-py reads or writes.

Keys under `karmada-py.io` are ours, and keys under `karmada.io` are Karmada's. The reference page is generated from
this file: a comment on a line of its own starts a section, and the docstring after a key describes it.
"""

# Set by users, on templates

CLAIMED_BY = "resourcetemplate.karmada.io/claimed-by"
"""You set this label on a template to leave it to another controller. Any value that is not empty names that
controller, and no policy then claims the template."""

RETAIN_REPLICAS = "resourcetemplate.karmada.io/retain-replicas"
"""You set this label to `true` on a template to let each member decide the replica count of its object, as it does
under a HorizontalPodAutoscaler."""

DELETION_PROTECTED = "resourcetemplate.karmada.io/deletion-protected"
"""You set this label to `Always` on a template, a namespace or any other object of the host to have the chart's
ValidatingAdmissionPolicy refuse to delete it. `karmada-py prune` does not delete member objects that carry it."""

CONFLICT_RESOLUTION = "work.karmada.io/conflict-resolution"
"""You set this annotation to `abort` or `overwrite` on a template to override its policy's `conflictResolution`. The
binding controller writes the value that is in force on each member object."""

DELETE_ON_MOVE = "scheduling.karmada-py.io/delete-on-move"
"""You set this annotation to `true` on a template that holds data, such as a PersistentVolumeClaim, to let a move
delete its object on the cluster that it leaves."""

PRESERVE_ON_MOVE = "scheduling.karmada-py.io/preserve-on-move"
"""You set this annotation to `false` on a template to limit `preserveResourcesOnDeletion` to the template's deletion
and to an unjoin, so that a move deletes the old object. It does not apply to an object that holds data.
`karmada-py adopt` writes it on the templates whose replicas it divides."""

DIVIDE = "scheduling.karmada-py.io/divide"
"""You set this annotation on a HorizontalPodAutoscaler, a KEDA ScaledObject or a PodDisruptionBudget under a Divided
policy. With `true` its numbers are divided among the members, even if an earlier release delivered it whole. With
`false` each member gets them whole."""

# Set by users, on namespaces

SKIP_AUTO_PROPAGATION = "namespace.karmada.io/skip-auto-propagation"
"""You set this label to `true` on a namespace of the host to keep it from being created on the members."""

TEMPLATES_ONLY = "scheduling.karmada-py.io/templates-only"
"""You set this label to `true` on a namespace of the host to keep the host's own controllers from running the
workloads in it. The chart's ValidatingAdmissionPolicy enforces that, and the label is not copied to the members."""

ADMISSION = "scheduling.karmada-py.io/admission"
"""You set this annotation on a namespace to override the webhook's namespace filters. With `true`, new policies in the
namespace are given the operator's scheduler name, and with any other value they are not."""

# Set by users, on Clusters

MAX_ALLOCATABLE = "scheduling.karmada-py.io/max-allocatable"
"""You set this annotation on a Cluster that autoscales, to say what it can grow to. The value is a list of resources,
such as `cpu=640,memory=2560Gi`."""

NODE_SHAPES = "scheduling.karmada-py.io/node-shapes"
"""You set this annotation on a Cluster that autoscales, to say which nodes it can add. The value is a list in YAML or
JSON. Each entry has `maxNodes` and `allocatable`, and may have `labels` and `taints`."""

IGNORE_FAILOVER_PAUSE = "scheduling.karmada-py.io/ignore-failover-pause"
"""You set this annotation to `true` on a Cluster to let evictions from it go ahead while failover is paused."""

KEEP_WORKLOADS = "scheduling.karmada-py.io/keep-workloads"
"""You set this annotation to `true` on a Cluster before you delete it, or `karmada-py unjoin` does so for you, to leave
the member's workloads running."""

NAMESPACES = "scheduling.karmada-py.io/namespaces"
"""You set this annotation on a Cluster, or `karmada-py join --namespaces` does so for you, to the only namespaces that
the operator may use on the member, separated by commas. Nothing else is placed on it, delivered to it or watched."""

COUNT_ALL_PODS = "scheduling.karmada-py.io/count-all-pods"
"""You set this annotation to `true` on a Cluster that is limited to some namespaces, or `karmada-py join
--count-all-pods` does so for you, if the operator may list the pods of all namespaces to measure its capacity."""

CLUSTER_PROFILE = "scheduling.karmada-py.io/cluster-profile"
"""The import writes this annotation on a Cluster, with the `NAMESPACE/NAME` of the ClusterProfile that it follows. You
remove it to keep the Cluster as it is."""

IMPORTED_CLUSTER = "scheduling.karmada-py.io/imported-cluster"
"""The import writes this label, with the Cluster's name, on the Secret that it keeps for an imported Cluster."""

# Set by users, on autoscalers

RESUME = "scheduling.karmada-py.io/resume"
"""You set this annotation to `true` on a FederatedHPA or a CronFederatedHPA that an earlier release ignored, to have it
carried out."""

# Set by users, on bindings

REPLICA_LIMITS = "scheduling.karmada-py.io/replica-limits"
"""You or the descheduler set this annotation on a binding to limit the replicas that a cluster may hold. The value is a
JSON object of counts by cluster name, such as `{"eu-1":3}`."""

# Stored state: which policy has claimed a template

POLICY_ID = "propagationpolicy.karmada.io/permanent-id"
"""The detector writes this label on a binding that a PropagationPolicy has claimed. The value is that of the same label
on the policy, if Karmada put one there, and otherwise the policy's UID."""

POLICY_NAMESPACE = "propagationpolicy.karmada.io/namespace"
"""The detector writes this annotation wherever it writes the name of a PropagationPolicy. The value is the policy's
namespace."""

POLICY_NAME = "propagationpolicy.karmada.io/name"
"""The detector writes this annotation on a binding, or on a template that waits under a Lazy policy, and the binding
controller copies it to a suspended Work. The value is the name of the PropagationPolicy that has claimed the
template."""

CLUSTER_POLICY_ID = "clusterpropagationpolicy.karmada.io/permanent-id"
"""The detector writes this label on a binding that a ClusterPropagationPolicy has claimed. The value is that of the
same label on the policy, if Karmada put one there, and otherwise the policy's UID."""

CLUSTER_POLICY_NAME = "clusterpropagationpolicy.karmada.io/name"
"""The detector writes this annotation on a binding, or on a template that waits under a Lazy policy, and the binding
controller copies it to a suspended Work. The value is the name of the ClusterPropagationPolicy that has claimed the
template."""

AWAITING_CHANGE = "scheduling.karmada-py.io/awaiting-change"
"""The detector writes this annotation on a template that a Lazy policy has claimed and that has no binding yet. The
value is a digest of the template at that time, so that the next change to it can be recognized."""

# Stored state: bindings

BINDING_ID = "resourcebinding.karmada.io/permanent-id"
"""The detector writes this label on a ResourceBinding, and the binding controller copies it to the binding's Works and
member objects. The value is a UUID."""

CLUSTER_BINDING_ID = "clusterresourcebinding.karmada.io/permanent-id"
"""The detector writes this label on a ClusterResourceBinding, and the binding controller copies it to the binding's
Works and member objects. The value is a UUID."""

BINDING_MANAGED_BY = "binding.karmada.io/managed-by"
"""Karmada writes this label on a binding that one of its controllers keeps without a policy. The value names the
controller. The operator only reads it, and goes on scheduling such a binding."""

DEPENDED_BY_PREFIX = "resourcebinding.karmada.io/depended-by-"
"""The binding controller writes one label with this prefix on the binding of a dependency for each binding that needs
it. The key ends in a hash of that binding's namespace and name, and the value is its permanent ID."""

TEMPLATE_REVISION = "scheduling.karmada-py.io/template-revision"
"""The detector writes this annotation on a binding, and the binding controller on a member object, to say which content
of the template it was made from. The value is a digest, or for a Secret `v` and its resourceVersion. The scheduler
replaces it on a binding with `held-by-quota` while a quota does not allow the template's larger requests."""

MOBILITY = "scheduling.karmada-py.io/mobility"
"""The detector writes this annotation on the binding of a workload that is not free to move. The value is `anchored` if
a move would leave storage or work in progress behind, and `finished` if the workload has run to its end. On a binding
that Karmada manages, the scheduler writes `finished`."""

FINISHED_UID = "scheduling.karmada-py.io/finished-uid"
"""The scheduler writes this annotation on a binding that Karmada manages. The value is the UID of the template that was
seen to finish, so that a new template of the same name does not count as finished."""

INDEXED = "scheduling.karmada-py.io/indexed"
"""The detector writes this annotation, as `true`, on the binding of an Indexed Job, which by default runs whole."""

DIVIDES_INDEXES = "scheduling.karmada-py.io/divides-indexes"
"""The detector writes this annotation, as `true`, on the binding of an Indexed Job whose policy had `indexedJobs:
Divided` when the Job was first placed."""

INDEX_OFFSET = "scheduling.karmada-py.io/index-offset"
"""The binding controller writes this annotation on each part of a divided Indexed Job. The value is the index of the
whole Job that the part's index 0 stands for."""

GRANTED_COMPONENTS = "scheduling.karmada-py.io/granted-components"
"""The scheduler writes this annotation on a binding that has components. The value is JSON with what the pods of each
component take together, as far as room and quota have been found for them. CPU is in millicores."""

PODS_OVERRIDDEN_ON = "scheduling.karmada-py.io/pods-overridden-on"
"""The detector writes this annotation on a binding if an override changes what its pods request or where they can run.
The value is a JSON list of the rules' `targetCluster`."""

POD_CONSTRAINTS = "scheduling.karmada-py.io/pod-constraints"
"""The detector writes this annotation on a binding whose pods have classes, limits or rules about other pods, for which
`replicaRequirements` has no fields. The value is JSON, by component."""

OPTED_IN = "scheduling.karmada-py.io/opted-in"
"""The detector writes this annotation on the binding of a popular custom kind when the workload is new or is edited.
The value lists what the kind's built-in rule may affect, among `dependencies`, `failover` and `quota`, with commas.
On the binding and the Works of an autoscaler or a disruption budget, the value `shares` lets its numbers be divided."""

AUTOSCALING = "scheduling.karmada-py.io/autoscaling"
"""The detector and the scheduler write this annotation on the binding of a workload that a propagated autoscaler
scales. The value is JSON with the autoscaler's bounds, each cluster's share of them and its last reported count."""

SHARES = "scheduling.karmada-py.io/shares"
"""The detector writes this annotation on the binding of an autoscaler or a disruption budget that is divided. The value
is JSON with its workloads, and with the numbers that each cluster gets."""

KEPT_WHOLE = "scheduling.karmada-py.io/kept-whole"
"""The detector writes this annotation on the binding of an autoscaler or a disruption budget that an earlier release
delivered whole, and on that of the autoscaler's target. The value is the kind and name of what has yet to opt in."""

CUSTOMIZED = "scheduling.karmada-py.io/customized"
"""The detector writes this annotation, as `true`, on a binding once its kind's interpreter scripts or webhooks apply
to the workload."""

OPEN_TO_CUSTOMIZATION = "scheduling.karmada-py.io/open-to-customization"
"""The detector writes this annotation, as `true`, on the binding of a workload that is new or is edited. A binding
without it is from a release that ignored interpreter scripts and webhooks."""

WITHHELD_OPERATIONS = "scheduling.karmada-py.io/withheld-operations"
"""The detector writes this annotation on the binding of a workload that was placed without its kind's interpreter
scripts or webhooks, and the binding controller copies it to the Works. The value lists their operations that wait for
an edit of the workload, with commas."""

SCRIPTED_DEPENDENCIES = "scheduling.karmada-py.io/scripted-dependencies"
"""The binding controller writes this annotation, as `true`, on a Work whose dependencies a script or a webhook has
named, so that they outlast its deletion."""

UNREAD_POD_SOURCE = "scheduling.karmada-py.io/unread-pod-source"
"""The detector writes this annotation on the binding of a workload whose pods are in another object that it cannot
read, as an Argo Rollout's `workloadRef` may be. The value names that object."""

APPLIED_PLACEMENT = "policy.karmada.io/applied-placement"
"""The scheduler writes this annotation on a binding. The value is the policy's `placement` that it last carried out, as
JSON."""

CLUSTERS_SUMMARY = "scheduling.karmada-py.io/clusters"
"""The scheduler writes this annotation on a binding for `kubectl get`, whose columns can show only the first item of a
list. The value summarizes `spec.clusters`, such as `eu-1:2,us-1:3`."""

SCALED_TO_ZERO = "scheduling.karmada-py.io/scaled-to-zero"
"""The scheduler writes this annotation, as `true`, on the binding of a workload that has been scaled to zero and
requests no resources. Nothing else would tell it from a kind without replicas."""

RESERVED = "scheduling.karmada-py.io/reserved"
"""The scheduler writes this annotation on a binding when a decision added only some of its replicas, so that a restart
reserves capacity for those alone. The value is a JSON object with the time as `at` and the counts by cluster as
`replicas`."""

QUOTA_GRANTED = "scheduling.karmada-py.io/quota-granted"
"""The scheduler writes this annotation on a binding under a quota. The value is the number of replicas that the quota
has admitted, which the workload keeps while a failover has evicted some of them."""

QUOTA_REQUEST = "scheduling.karmada-py.io/quota-request"
"""The scheduler writes this annotation on a binding that waits for quota. The value is all that the workload would use,
such as `cpu=4,memory=8Gi`."""

QUOTA_DELIVERED = "scheduling.karmada-py.io/quota-delivered"
"""The binding controller writes this annotation on a binding under a quota, if its placement does not tell what its
Works hold, as with a DaemonSet or an override of the requests. The value is what the quotas count, such as
`cpu=4,pods=2`."""

QUOTA_WITHHELD = "scheduling.karmada-py.io/quota-withheld"
"""The binding controller writes this annotation on a binding whose Works wait for quota. The value is all that the
workload would use."""

QUOTA_RECLAIMED = "scheduling.karmada-py.io/quota-reclaimed"
"""The quota controller writes this annotation on a binding from which it took borrowed replicas back, so that delivery
does not wait for them to be replaced. The value is the name of the ElasticQuota that reclaimed them."""

PREEMPTION_TRAITS = "scheduling.karmada-py.io/preemption-traits"
"""The detector writes this annotation on a binding while a profile has `priorityPreemption`. The value lists those of
`Preempts`, `RunsToCompletion`, `HasStorage` and `FixedSize` that are true of the workload, separated by commas."""

NOMINATION = "scheduling.karmada-py.io/nomination"
"""The scheduler writes this annotation on a binding that preempts others. The value is a JSON object with the victims,
the clusters on which room is held, the time at which the hold ends, and the number of evictions so far."""

PREEMPTED = "scheduling.karmada-py.io/preempted"
"""The scheduler writes this annotation on a binding that was preempted, until it has all its replicas again. The value
is a JSON object with the preemptors and what it kept on each cluster. Delivery does not hold back that scale-down."""

UNHEALTHY_SINCE = "scheduling.karmada-py.io/unhealthy-since"
"""The failover controller writes this annotation on a binding whose policy has application failover. The value is a
JSON object that gives, by cluster name, the RFC 3339 time since which the workload has been unhealthy there."""

EVICTED_FROM = "scheduling.karmada-py.io/evicted-from"
"""The failover controller writes this annotation on a binding that has left a cluster because its `tolerationSeconds`
ran out. The value lists such clusters, separated by commas. The scheduler avoids each until its taint has gone."""

REPLICA_LIMITS_UNTIL = "scheduling.karmada-py.io/replica-limits-until"
"""The descheduler writes this annotation on a binding. The value is a JSON object that gives, by cluster name, the RFC
3339 time at which its replica limit is lifted. A limit that is not named here is the user's, and stays."""

REBALANCED_BY = "scheduling.karmada-py.io/rebalanced-by"
"""The rebalancer writes this annotation on a binding, so that a retry does not move the workload again. The value is
the UID of the last WorkloadRebalancer that reached the binding."""

DISPLACED_FROM = "scheduling.karmada-py.io/displaced-from"
"""The failover controller writes this annotation on a binding that an outage, a taint or an evacuation has taken off a
cluster, and removes it when the workload is back. The value is a JSON object of the evictions' reasons by cluster."""

HOME_PLACEMENT = "scheduling.karmada-py.io/home-placement"
"""The failover controller writes this annotation on a binding that it displaces. The value is a JSON object of the
replicas that each cluster had before. The scheduler removes it when the policy's `placement` is edited."""

OPEN_SINCE = "scheduling.karmada-py.io/open-since"
"""The failover controller writes this annotation on a displaced binding whose policy has `failback`. The value is a
JSON object that gives, by cluster name, the RFC 3339 time since which the cluster could take the workload back."""

RETURN_REQUESTED_AT = "scheduling.karmada-py.io/return-requested-at"
"""The failover controller or the rebalancer writes this annotation on a displaced binding. While its value equals
`spec.rescheduleTriggeredAt`, that reschedule tries the home placement first."""

TRACE_ANNOTATION = "scheduling.karmada-py.io/traceparent"
"""The scheduler writes this annotation on a binding, and the binding controller on a Work, when tracing is on and the
object is written anyway. The value is a W3C `traceparent`, which links their spans into one trace."""

# Stored state: Clusters

AGENT_INSTRUCTIONS = "scheduling.karmada-py.io/agent-instructions"
"""The execution controller writes this annotation on a Pull Cluster once its agent has had a Lease. The value is a JSON
object that says whether delivery is `paused`, with the part of the operator's `config` that an agent goes by."""

HOST_ENDPOINT = "scheduling.karmada-py.io/host-endpoint"
"""`join --pull` writes this annotation on the ServiceAccount of a Cluster's agent. The value is the last
`--host-endpoint`, which a later `join` keeps."""

# Stored state: Works

WORK_ID = "work.karmada.io/permanent-id"
"""The binding controller writes this label on a Work and on its member object. The value is a UUID."""

BINDING_NAMESPACE = "resourcebinding.karmada.io/namespace"
"""The binding controller writes this annotation on a Work and on its member object. The value is the namespace of their
ResourceBinding."""

BINDING_NAME = "resourcebinding.karmada.io/name"
"""The binding controller writes this annotation on a Work and on its member object. The value is the name of their
ResourceBinding."""

CLUSTER_BINDING_NAME = "clusterresourcebinding.karmada.io/name"
"""The binding controller writes this annotation on a Work and on its member object. The value is the name of their
ClusterResourceBinding."""

FEDERATED_QUOTA_NAMESPACE = "federatedresourcequota.karmada.io/namespace"
"""The quota controller writes this label on the Work that carries a static assignment of a FederatedResourceQuota to a
member. The value is the quota's namespace."""

APPLIED_OVERRIDES = "policy.karmada.io/applied-overrides"
"""The binding controller writes this annotation on a Work that OverridePolicies have changed. The value is a JSON list
with the `policyName` and `overriders` of each rule. The overriders are left empty for a Secret, or if they are very
large."""

APPLIED_CLUSTER_OVERRIDES = "policy.karmada.io/applied-cluster-overrides"
"""The binding controller writes this annotation on a Work that ClusterOverridePolicies have changed. The value has the
same form as that for OverridePolicies."""

REPLICAS = "scheduling.karmada-py.io/replicas"
"""The binding controller writes this annotation on a Work. The value is the cluster's replica count before
overrides."""

CONTENT = "scheduling.karmada-py.io/content"
"""The binding controller writes this annotation on a Work that is staged or rolled back. The value is the digest under
which the PropagationRollout lists the template and overrides that the Work was made from."""

PLACEMENT_DIGEST = "scheduling.karmada-py.io/placement"
"""The binding controller writes this annotation on a Work, so that a lost binding can be rebuilt without a move. The
value is a digest of the policy's `placement` that the scheduler last carried out."""

GROWN_FROM = "scheduling.karmada-py.io/grown-from"
"""The binding controller writes this annotation on a Work while a move waits for its new replicas to be healthy, and
on one whose share a scale-up has raised, until it is healthy. The value is the count that the Work had before."""

VACATED_NODES = "scheduling.karmada-py.io/vacated-nodes"
"""The binding controller writes this annotation on the Work of a preempted workload. The value gives how many pods the
scale-down must remove from each node, such as `node-1=3,node-2=1`."""

SCALED_FROM = "scheduling.karmada-py.io/scaled-from"
"""The binding controller writes this annotation on a Work while a move scales it up to take on autoscaled replicas. The
value is the number of replicas that the member ran before."""

DEPENDENCIES = "scheduling.karmada-py.io/dependencies"
"""The binding controller writes this annotation on a Work whose policy has `propagateDeps`. The value lists the objects
that must be in the same namespace of the member, such as `Secret/token,apps/v1/Deployment/cache`."""

PREREQUISITES = "scheduling.karmada-py.io/prerequisites"
"""The binding controller writes this annotation on a Work that must not be applied before other Works of its member.
The value lists their objects, each as its group, kind, namespace and name and, for an autoscaler, the maximum that it
must have, joined by slashes. An entry of asterisks stands for more than 16."""

WORK_PRIORITY = "scheduling.karmada-py.io/priority"
"""The binding controller writes this annotation on a workload's Work while a profile has `priorityPreemption`, so that
an agent can tell whose pods are on which nodes. The value is the binding's priority."""

DEPENDENCY_ONLY = "scheduling.karmada-py.io/dependency-only"
"""The binding controller writes this annotation, as `true`, on a Work that exists because another Work depends on it,
and not because of a placement of its own."""

PRESERVED_LABELS = "scheduling.karmada-py.io/preserved-labels"
"""The binding controller writes this annotation on a Work that a failover with `statePreservation` created, so that the
state outlasts the eviction task. The value lists the labels, as `key=value,key=value`."""

RETIRED = "scheduling.karmada-py.io/retired"
"""The binding controller writes this annotation on a Work to have the execution controller remove the member object and
then the Work. The value is the reason: `Moved`, `Unjoined`, `TemplateDeleted`, `Orphaned` or `Replaced`. You may set it
to `Moved` yourself to remove a Work that has lost its binding."""

DELETION_MODE = "scheduling.karmada-py.io/deletion-mode"
"""The execution controller writes this annotation on a Pull member's Work just before it deletes the Work. The value
tells the agent what to do with the objects: delete them (`Background`), delete them and keep their pods (`Orphan`), or
take our labels and annotations off (`Release`)."""

TEMPLATE_SEEN = "scheduling.karmada-py.io/template-seen"
"""The binding controller writes this annotation on a Work. The value is an RFC 3339 time at which the Work's template
existed. A Work that was created well after that time has been restored from a backup."""

WORK_UID = "scheduling.karmada-py.io/work-uid"
"""The binding controller writes this annotation on the Work of a kind that runs to completion. The value is the Work's
own UID when its template was last seen, which a restore from a backup changes."""

CRD_UID = "scheduling.karmada-py.io/crd-uid"
"""The binding controller writes this annotation on the Work of a custom kind. The value is the UID of the kind's
CustomResourceDefinition when the template was last seen."""

REPLACES = "scheduling.karmada-py.io/replaces"
"""The binding controller writes this annotation on a Work whose template was deleted and created again. The value is
the UID of the new template, and the member object may be replaced to match it."""

DIAGNOSIS = "scheduling.karmada-py.io/diagnosis"
"""The execution controller adds a field of this name to the status that it collects from an unhealthy member object,
which appears in the Work and in the binding. The value is an object with a `reason` and a `message`, with a
`cause` once its pods have shown one, and with `tolerated` if application failover leaves the workload where it is."""

# Stored state: member objects

MANAGED = "karmada.io/managed"
"""The operator writes this label, as `true`, on every object that it manages on a member."""

WORK_NAMESPACE = "work.karmada.io/namespace"
"""The operator writes this annotation on a member object. The value is the execution namespace that holds the object's
Work, and an object that names another is left alone."""

WORK_NAME = "work.karmada.io/name"
"""The operator writes this annotation on a member object. The value is the name of the object's Work."""

TEMPLATE_UID = "resourcetemplate.karmada.io/uid"
"""The binding controller writes this annotation on a member object. The value is the UID of the template that the
object was made from."""

TEMPLATE_GENERATION = "resourcetemplate.karmada.io/generation"
"""The binding controller writes this annotation on a member object. The value is the `metadata.generation` of the
template that the object was made from."""

MANAGED_LABELS = "resourcetemplate.karmada.io/managed-labels"
"""The binding controller writes this annotation on an object for a Pull member, whose agent needs it to remove labels.
The value lists the keys of the labels that the Work sets, separated by commas."""

MANAGED_ANNOTATIONS = "resourcetemplate.karmada.io/managed-annotations"
"""The binding controller writes this annotation on an object for a Pull member, whose agent needs it to remove
annotations. The value lists the keys of the annotations that the Work sets, separated by commas."""

POD_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
"""The execution controller sets this annotation to `-2147483647` on the pods of a preempted Deployment or ReplicaSet
that must go, just before it scales that down."""

FIELDS_DIGEST = "scheduling.karmada-py.io/fields"
"""The execution controller writes this annotation on a member object. The value is a digest of the names of the fields
that it applied, which shows when a field has been removed from the template."""

LAST_STATED = "scheduling.karmada-py.io/last-stated"
"""The execution controller writes this annotation on a member object that has a field which the member may change too:
`suspend` of a Job, or `imagePullSecrets` of a ServiceAccount. The value is the template's value of that field, as
JSON."""

SCALE_TO = "scheduling.karmada-py.io/scale-to"
"""The binding controller writes this annotation on a member object during a move. The value is the replica count to
raise the object to, once, even though the member autoscales it."""

RESCALE = "scheduling.karmada-py.io/rescale"
"""The binding controller writes this annotation on an autoscaled member object whose count the scheduler has changed,
to have that change made once. The value is the old count, the new one and a serial number, such as `3,10,2`."""

SHARE = "scheduling.karmada-py.io/share"
"""The binding controller writes this annotation on the member object of a divided autoscaler or disruption budget. The
value is JSON with the numbers that this cluster gets, before overrides."""

MADE_FOR_WORKLOADS = "scheduling.karmada-py.io/made-for-workloads"
"""The operator writes this annotation, as `true`, on a member's namespace that it created because an object had to go
into it, or copied under `copyNamespaces`. A Work for that namespace may take it over."""

# Stored state: other objects

CARRIED_OUT = "scheduling.karmada-py.io/carried-out"
"""The operator writes this annotation, as `true`, on a CronFederatedHPA whose CRD is still Karmada's. That has no
`status.observedGeneration` to tell that karmada-py has run it, and so that its missed firings are to be caught up."""

SYSTEM = "karmada.io/system"
"""The cluster controller writes this label, as `true`, on each execution namespace of the host."""

RETURN_TO = "scheduling.karmada-py.io/return-to"
"""`karmada-py rebalance` writes this annotation on a WorkloadRebalancer. The value lists clusters, separated by commas.
A workload that was displaced from one of them goes back to its home placement, instead of being placed afresh."""

ADOPTED = "scheduling.karmada-py.io/adopted"
"""`karmada-py adopt` writes this label, as `true`, on the policies that it makes. `karmada-py adopt --undo` hands back
what they select by name."""

REVISION_CONTENT = "scheduling.karmada-py.io/revision-content"
"""The binding controller writes this label, as `true`, on the ControllerRevisions and Secrets in its own namespace that
hold the content of revisions."""

CONTENT_OF = "scheduling.karmada-py.io/content-of"
"""The binding controller writes this annotation on the same objects. The value names the template, for people."""

ADMISSION_PROBE = "scheduling.karmada-py.io/admission-probe"
"""`karmada-py doctor` puts this annotation on a policy that it creates in a dry run. The webhook sets the value to the
scheduler name that it hands out, which shows that the API server can reach it."""

# Stored state: Leases

HAS_FOLLOWERS = "scheduling.karmada-py.io/has-followers"
"""A replica that does not lead writes this annotation, as `true`, on the leader's Lease. The leader then watches the
Leases of its followers, and removes the annotation when the last has gone."""

SHARD_OF = "scheduling.karmada-py.io/shard-of"
"""A follower writes this label on its own Lease. The value is the name of the leader's Lease, shortened if it has more
than 50 characters."""

SHARD_CONTROLLERS = "scheduling.karmada-py.io/controllers"
"""A follower writes this annotation on its own Lease, with the controllers that it runs for each member. The leader
assigns members only to followers that run the same ones as it does."""

SHARD_ASSIGNED = "scheduling.karmada-py.io/assigned"
"""The leader writes this annotation on a follower's Lease. The value lists the members that the follower is to serve,
separated by commas."""

SHARD_ASSIGNED_BY = "scheduling.karmada-py.io/assigned-by"
"""The leader writes this annotation on a follower's Lease, with its own identity. The follower writes to its members
only while that replica leads."""

SHARD_SERVING = "scheduling.karmada-py.io/serving"
"""A follower writes this annotation on its own Lease. The value lists the members that it may be writing to, which no
other replica is given meanwhile."""

DELETIONS = "scheduling.karmada-py.io/deletions"
"""Replicas that share members write this annotation on a Lease of its own, if the deletion brake is on. The value lists
`SECOND=COUNT` for the deletions within the brake's window, in seconds of the Unix epoch."""

# Finalizers

CLUSTER_FINALIZER = "karmada.io/cluster-controller"
"""The cluster controller puts this finalizer on a Cluster, and removes it when no Work is left in the Cluster's
execution namespace."""

WORK_FINALIZER = "karmada.io/execution-controller"
"""The execution controller puts this finalizer on a Pull member's Work before it deletes the Work, so that the agent
removes the member object first. A Push member's Work has it only if Karmada made that Work."""

# Taints

TAINT_NOT_READY = "cluster.karmada.io/not-ready"
"""The cluster controller puts this taint, with the effect NoSchedule, on a Cluster whose Ready condition is False or
missing."""

TAINT_UNREACHABLE = "cluster.karmada.io/unreachable"
"""The cluster controller puts this taint, with the effect NoSchedule, on a Cluster whose Ready condition is Unknown."""

TAINT_UNSCHEDULABLE = "cluster.karmada.io/unschedulable"
"""`karmada-py cordon` puts this taint, with the effect NoSchedule, on a Cluster, and `karmada-py uncordon` removes
it."""

TAINT_EVACUATING = "scheduling.karmada-py.io/evacuating"
"""`karmada-py evacuate` puts this taint, with the effect NoSchedule, on a Cluster, and `karmada-py uncordon` removes
it. While it is there, the failover controller moves workloads off. The value is how many may be moving at once."""

# Written by commands, on what they print

FROM_CLUSTER = "scheduling.karmada-py.io/from-cluster"
"""`karmada-py get pods` and `karmada-py events` add this annotation to each object that they print as JSON or YAML. The
value is the member that it was read from. It is never stored."""

# Keys of Kubernetes and of other tools

HUB_RESTARTED_AT = "scheduling.karmada-py.io/restarted-at"
"""The hub controller writes this annotation, with the time, on a Secret whose readers must restart to see a change, and
then on their pod template, which starts a rollout."""

HUB_REVOKED = "scheduling.karmada-py.io/revoked"
"""`karmada-py hub rotate` writes this annotation on the Secret of a hub's certificate authorities, with their serial
numbers. The hub controller replaces those as fast as the rollouts allow."""

HUB_INSTALLED = "scheduling.karmada-py.io/installed-by-hub"
"""The hub controller writes this label, as `true`, on the roles and admission rules that it installs in a hub, and
deletes an object with it that the chart no longer has."""

HUB_STATUS = "scheduling.karmada-py.io/hub-status"
"""The hub controller writes this label, as `true`, on the ConfigMap from which `karmada-py doctor` reads the state of a
hub's certificates."""

APP_MANAGED_BY = "app.kubernetes.io/managed-by"
"""`karmada-py join` writes this label, as `karmada-py`, on the account and the Secrets that it creates, so that
`karmada-py unjoin` deletes only those. With the value `Helm`, it is not copied from a template to the members."""

SERVICE_ACCOUNT_NAME = "kubernetes.io/service-account.name"
"""`karmada-py join` writes this annotation on a member's token Secret. The value is the name of the ServiceAccount for
which the member issues the token."""

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
"""kubectl writes this annotation on an object that it applies, with the manifest as JSON. `karmada-py plan` reads it to
tell which fields an apply would remove, and it is not copied to the members."""

VELERO_RESTORE = "velero.io/restore-name"
"""Velero writes this label on an object that it restores, with the name of the restore. The operator reads it on a
template, to tell a restored template from one that was deleted and created again."""

ORPHAN_FINALIZER = "orphan"
"""The API server puts this finalizer on a template that is deleted with `--cascade=orphan`. The operator then deletes
the member objects with the same option, so that their pods keep running."""
