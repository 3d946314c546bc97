"""A custom kind with several pod templates."""

from karmada_py.api.config.kinds import CustomKind
from karmada_py.workloads.interpreter.chain import Interpreter

TRAINER = {
    "group": "example.io",
    "kind": "Trainer",
    "components": [
        {"name": "head", "podTemplate": ".spec.head"},
        {"forEach": ".spec.groups", "nameFrom": ".name", "replicas": ".size", "podTemplate": ".template"},
    ],
    "finished": [{"path": ".status.phase", "oneOf": ["Done"]}],
}
INTERPRETER = Interpreter([CustomKind.model_validate(TRAINER)])


def pod(cpu, **more):
    return {"spec": {"containers": [{"name": "c", "image": "c:1", "resources": {"requests": {"cpu": cpu, **more}}}]}}


def trainer(workers=5, cpu=2, name="train", **status):
    """A head of one CPU, and its workers."""
    return {
        "apiVersion": "example.io/v1",
        "kind": "Trainer",
        "metadata": {"name": name, "namespace": "default", "uid": name},
        "spec": {"head": pod(1), "groups": [{"name": "workers", "size": workers, "template": pod(cpu)}]},
        "status": status,
    }
