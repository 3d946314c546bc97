"""The mix with a custom kind in place of Deployments. Its objects have the same fields, and Lua scripts read them."""

from collections.abc import Iterator
from contextlib import contextmanager

from hack.bench import mix
from hack.bench.race import Size, install_crds
from karmada_py.sandbox.client import Json, ref
from tests.support.builders import widget_crd
from tests.support.sandbox.plane import ControlPlane

_KIND = {"apiVersion": "example.io/v1", "kind": "Widget"}
_SCRIPTS = {
    "replicaResource": """function GetReplicas(o)
        return o.spec.replicas, kube.accuratePodRequirements(o.spec.template)
    end""",
    "replicaRevision": "function ReviseReplica(o, replicas) o.spec.replicas = replicas return o end",
}


@contextmanager
def loaded_host(size: Size) -> Iterator[ControlPlane]:
    customization = ref("config.karmada.io/v1alpha1", "ResourceInterpreterCustomization", "widget")
    scripts = {field: {"luaScript": source} for field, source in _SCRIPTS.items()}
    with ControlPlane() as host:
        install_crds(host, None)
        host.install_crds([widget_crd("example.io", scale=False)])
        host.create(customization | {"spec": {"target": _KIND, "customizations": scripts}})
        host.create_all(mix.namespaces())
        host.create_all(map(_cluster, range(size.clusters)))
        host.create_all(map(_selecting_widgets, mix.shared_policies(size.clusters)))
        host.create_all(mix.workload(number) | _KIND for number in range(size.workloads))
        yield host


def _cluster(number: int) -> Json:
    cluster = mix.cluster(number)
    widgets = {"groupVersion": _KIND["apiVersion"], "resources": [{"kind": _KIND["kind"], "name": "widgets"}]}
    cluster["status"]["apiEnablements"] = [*cluster["status"]["apiEnablements"], widgets]
    return cluster


def _selecting_widgets(policy: Json) -> Json:
    policy["spec"]["resourceSelectors"][0] |= _KIND
    return policy
