"""Builders for the tests of detection."""

from karmada_py.api.policy import ClusterPropagationPolicy, PropagationPolicy
from karmada_py.engine.detector import Detector, PolicyIndex
from tests.support.builders.manifests import template, workload

NAMED = {"name": "web"}
LABELLED = {"labelSelector": {"matchLabels": {"app": "web"}}}


def policy(name="p", selector=None, *, namespace="shop", meta=None, to="a", **spec):
    kind = PropagationPolicy if namespace else ClusterPropagationPolicy
    selectors = [{"apiVersion": "apps/v1", "kind": "Deployment", **(selector or {})}]
    spec = {"resourceSelectors": selectors, "placement": {"clusterAffinity": {"clusterNames": [to]}}, **spec}
    return kind.model_validate({"metadata": {"name": name, "namespace": namespace, **(meta or {})}, "spec": spec})


def index_of(*policies):
    index = PolicyIndex()
    for each in policies:
        index.add(each)
    return index


def web(replicas=2, **meta):
    return template(workload(meta={"uid": "1", "labels": {"app": "web"}, **meta}, replicas=replicas))


def detect(subject, *policies, existing=None, **state):
    """Always with a new detector and a binding that has been through JSON, as after a restart."""
    existing = existing and type(existing).model_validate(existing.to_json())
    return Detector(index_of(*policies), **state).detect(subject, existing)


def target(binding):
    return binding.spec.placement.cluster_affinity.cluster_names[0]
