"""Well-known label, annotation, taint and finalizer keys. All but those under karmada-py.io are Karmada's."""

# A policy's claim, on bindings and templates.
POLICY_ID = "propagationpolicy.karmada.io/permanent-id"
POLICY_NAMESPACE = "propagationpolicy.karmada.io/namespace"
POLICY_NAME = "propagationpolicy.karmada.io/name"
CLUSTER_POLICY_ID = "clusterpropagationpolicy.karmada.io/permanent-id"
CLUSTER_POLICY_NAME = "clusterpropagationpolicy.karmada.io/name"

# Labels that users put on templates and namespaces.
CLAIMED_BY = "resourcetemplate.karmada.io/claimed-by"
RETAIN_REPLICAS = "resourcetemplate.karmada.io/retain-replicas"
SKIP_AUTO_PROPAGATION = "namespace.karmada.io/skip-auto-propagation"
TEMPLATES_ONLY = "scheduling.karmada-py.io/templates-only"

# Annotations on bindings.
APPLIED_PLACEMENT = "policy.karmada.io/applied-placement"
CLUSTERS_SUMMARY = "scheduling.karmada-py.io/clusters"
"""The placement as "a:2,b:3", for `kubectl get`: a printer column shows only the first item of a list."""

# Which binding a Work or a member's object came from.
BINDING_ID = "resourcebinding.karmada.io/permanent-id"
BINDING_NAMESPACE = "resourcebinding.karmada.io/namespace"
BINDING_NAME = "resourcebinding.karmada.io/name"
CLUSTER_BINDING_ID = "clusterresourcebinding.karmada.io/permanent-id"
CLUSTER_BINDING_NAME = "clusterresourcebinding.karmada.io/name"

# On Works and on the objects in member clusters.
WORK_ID = "work.karmada.io/permanent-id"
WORK_NAMESPACE = "work.karmada.io/namespace"
WORK_NAME = "work.karmada.io/name"
CONFLICT_RESOLUTION = "work.karmada.io/conflict-resolution"
MANAGED = "karmada.io/managed"
SYSTEM = "karmada.io/system"
TEMPLATE_UID = "resourcetemplate.karmada.io/uid"
TEMPLATE_GENERATION = "resourcetemplate.karmada.io/generation"
MANAGED_LABELS = "resourcetemplate.karmada.io/managed-labels"
MANAGED_ANNOTATIONS = "resourcetemplate.karmada.io/managed-annotations"
APPLIED_OVERRIDES = "policy.karmada.io/applied-overrides"
APPLIED_CLUSTER_OVERRIDES = "policy.karmada.io/applied-cluster-overrides"

TAINT_NOT_READY = "cluster.karmada.io/not-ready"
TAINT_UNREACHABLE = "cluster.karmada.io/unreachable"
TAINT_UNSCHEDULABLE = "cluster.karmada.io/unschedulable"

BINDING_FINALIZER = "karmada.io/binding-controller"
CLUSTER_BINDING_FINALIZER = "karmada.io/cluster-resource-binding-controller"
CLUSTER_FINALIZER = "karmada.io/cluster-controller"
WORK_FINALIZER = "karmada.io/execution-controller"


TRACE_ANNOTATION = "scheduling.karmada-py.io/traceparent"
