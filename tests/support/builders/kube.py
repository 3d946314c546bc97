from karmada_py.kube.resource import Resource
from tests.support.harness import ref

CONFIG_MAPS = Resource("v1", "ConfigMap", "configmaps", namespaced=True)


def config_map(namespace, name, **data):
    return ref("v1", "ConfigMap", name, namespace) | {"data": data}


def powerless_token(plane, namespace):
    """A real token, of an account that has no roles."""
    account = plane.create(ref("v1", "ServiceAccount", "powerless", namespace))
    return plane.call("POST", f"{plane.path(account)}/token", {"spec": {}})["status"]["token"]
