"""Raw objects for the tests of what a kind means."""

from karmada_py.workloads.interpreter.chain import Interpreter
from karmada_py.workloads.template_reader import read_template

KINDS = Interpreter()
API_VERSIONS = {
    **dict.fromkeys(("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"), "apps/v1"),
    **dict.fromkeys(("Job", "CronJob"), "batch/v1"),
    "Ingress": "networking.k8s.io/v1",
    "PodDisruptionBudget": "policy/v1",
    "ClusterRole": "rbac.authorization.k8s.io/v1",
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
    "APIService": "apiregistration.k8s.io/v1",
    "HorizontalPodAutoscaler": "autoscaling/v2",
    "Cache": "example.io/v1",
}


def obj(kind, meta=None, **body):
    metadata = {"name": "web", "namespace": "shop", **(meta or {})}
    return {"apiVersion": API_VERSIONS.get(kind, "v1"), "kind": kind, "metadata": metadata, **body}


def container(name="app", **requests):
    return {"name": name, "image": "example/app:1", "resources": {"requests": requests}}


def workload(kind="Deployment", meta=None, pod=None, **spec):
    pods = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [container(cpu="1")], **(pod or {})}}
    if kind == "Job":
        pods["spec"]["restartPolicy"] = "Never"
    else:
        spec["selector"] = {"matchLabels": {"app": "web"}}
    return obj(kind, meta, spec={"template": pods, **spec})


def template(raw, kinds=KINDS):
    return read_template(raw, kinds, keep_manifest=True)


def holds(name, status="True", **more):
    return {"type": name, "status": status, **more}
