"""Quotas as JSON."""

GPU = "nvidia.com/gpu"


def elastic(name, namespaces=(), **spec):
    return {
        "apiVersion": "scheduling.karmada-py.io/v1alpha1",
        "kind": "ElasticQuota",
        "metadata": {"name": name},
        "spec": {"namespaces": list(namespaces), **spec},
    }


def federated(namespace, overall, name="cap", **assigned):
    assignments = [{"clusterName": cluster, "hard": hard} for cluster, hard in assigned.items()]
    return {
        "apiVersion": "policy.karmada.io/v1alpha1",
        "kind": "FederatedResourceQuota",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"overall": overall, "staticAssignments": assignments},
    }


def with_gpus(cpu, gpus):
    """For the `summary` of `builders.cluster`."""
    return {"allocatable": {"cpu": str(cpu), "memory": "1000Gi", "pods": "1000", GPU: str(gpus)}}
