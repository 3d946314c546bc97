"""SparkApplication: a driver and its executors, whose pods Spark builds from its own settings."""

from collections.abc import Iterator
from typing import Any

from karmada_py.api.base import Json
from karmada_py.workloads.fields import dig
from karmada_py.workloads.interpreter.dependencies import Reference
from karmada_py.workloads.interpreter.projects.lifecycle import Lifecycle, is_one_of
from karmada_py.workloads.interpreter.projects.pod_sets import Part, PodSet, jvm_bytes, named, number, with_pod_sets

_MIB = 1024**2
_LEAST_OVERHEAD = 384 * _MIB
_ROLES = ("driver", "executor")


def _setting(spec: Part, path: str, key: str) -> tuple[Any, str]:
    """A field's value, or else that of the `sparkConf` key that it stands for, and where it was found."""
    if (stated := dig(spec.value, *path.split("."))) is not None:
        return stated, spec.name_of(path)
    return spec.at("sparkConf").value.get(key), spec.name_of(f"sparkConf[{key}]")


def _number(spec: Part, path: str, key: str, default: float) -> float:
    value, field = _setting(spec, path, key)
    return default if value is None else number(value, field)


def _bytes(spec: Part, path: str, key: str) -> int | None:
    value, field = _setting(spec, path, key)
    return None if value is None else jvm_bytes(value, field, _MIB)


def _requests(spec: Part, role: str) -> Json:
    heap = _bytes(spec, f"{role}.memory", f"spark.{role}.memory") or 1024 * _MIB
    overhead = _bytes(spec, f"{role}.memoryOverhead", f"spark.{role}.memoryOverhead")
    if overhead is None:
        usual = 0.4 if spec.value.get("type") in ("Python", "R") else 0.1
        factor = _number(spec, "memoryOverheadFactor", "spark.kubernetes.memoryOverheadFactor", usual)
        overhead = max(int(heap // _MIB * factor) * _MIB, _LEAST_OVERHEAD)
    cpu = _setting(spec, f"{role}.coreRequest", f"spark.kubernetes.{role}.request.cores")[0]
    requests = {"cpu": cpu or _number(spec, f"{role}.cores", f"spark.{role}.cores", 1), "memory": heap + overhead}
    gpu = spec.at(f"{role}.gpu")
    return requests | ({gpu.get("name", str): gpu.count("quantity", 0)} if gpu.value.get("name") else {})


def _pod(spec: Part, role: str) -> Part:
    own = spec.at(role)
    base = own.at("template.spec")
    main = {"resources": {"requests": _requests(spec, role)}} | {key: own.value.get(key) for key in ("env", "envFrom")}
    # Spark sets the requests of the template's first container itself.
    first, *others = [each.value for each in base.each("containers")] or [{}]
    pod = base.value | {
        "containers": [main, first | {"resources": None}, *others, *(own.get("sidecars", list) or ())],
        "nodeSelector": base.at("nodeSelector").value | spec.at("nodeSelector").value | own.at("nodeSelector").value,
        "volumes": [*(base.get("volumes", list) or ()), *(spec.get("volumes", list) or ())],
    }
    stated = {key: own.value[key] for key in ("affinity", "tolerations", "initContainers") if own.value.get(key)}
    return Part({"spec": pod | stated}, own.field)


def _executors(spec: Part) -> int:
    """Under dynamic allocation, those that it starts with."""
    is_dynamic = (
        str(_setting(spec, "dynamicAllocation.enabled", "spark.dynamicAllocation.enabled")[0]).lower() == "true"
    )
    counts = [_number(spec, "executor.instances", "spark.executor.instances", 0 if is_dynamic else 1)]
    for name in ("initialExecutors", "minExecutors") if is_dynamic else ():
        counts.append(_number(spec, f"dynamicAllocation.{name}", f"spark.dynamicAllocation.{name}", 0))
    return int(max(counts))


def _pod_sets(spec: Part) -> list[PodSet]:
    return [PodSet("driver", 1, _pod(spec, "driver")), PodSet("executor", _executors(spec), _pod(spec, "executor"))]


def _secret_variables(raw: Json) -> Iterator[Reference]:
    for role in _ROLES:
        variables = dig(raw, "spec", role, "envSecretKeyRefs")
        for reference in variables.values() if isinstance(variables, dict) else ():
            yield "Secret", dig(reference, "name")


_STATE = ".status.applicationState.state"
_APPLICATION = Lifecycle(
    failed=[is_one_of(_STATE, "FAILED", "FAILING", "SUBMISSION_FAILED")],
    suspended=[is_one_of(_STATE, "SUSPENDING", "SUSPENDED")],
    healthy=[is_one_of(_STATE, "RUNNING", "SUCCEEDING")],
    finished=[is_one_of(_STATE, "COMPLETED", "FAILED")],
    describe=[_STATE, ".status.applicationState.errorMessage"],
    counts=["executionAttempts", "submissionAttempts", "executorState"],
)

RULES = {
    ("sparkoperator.k8s.io", "SparkApplication"): with_pod_sets(
        _APPLICATION.rule(),
        _pod_sets,
        _secret_variables,
        named("ServiceAccount", *(f".spec.{role}.serviceAccount" for role in _ROLES)),
        named("Secret", ".spec.imagePullSecrets[*]", *(f".spec.{role}.secrets[*].name" for role in _ROLES)),
        named("ConfigMap", ".spec.sparkConfigMap", ".spec.hadoopConfigMap"),
        named("ConfigMap", *(f".spec.{role}.configMaps[*].name" for role in _ROLES)),
    )
}
