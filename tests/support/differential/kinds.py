"""The objects that the differential test draws: for each kind, what it always has and what may vary.

A variation is a dotted path and the values that it can take, of which None means that the field is left out.
Some values cannot be reached by an edit, and so call for a replacement.
"""

from typing import NamedTuple


class Kind(NamedTuple):
    api_version: str
    base: dict
    variations: dict


def names(*items):
    return [{"name": item} for item in items]


def env(*pairs):
    return [{"name": name, "value": value} for name, value in pairs]


ODD_TEXT = "del \x7f next \x85 line \u2028 paragraph \u2029 mark \ufeff last \uffff \U0001f600"
METADATA = {
    "metadata.labels": [None, {"tier": "web"}, {"tier": "db", "team": "shop"}],
    "metadata.annotations": [None, {"note": "one"}, {"note": ODD_TEXT, "other": ""}],
}
CONTAINER = {
    "name": ["app", "app", "main"],
    "image": ["example/app:1", "example/app:2", "example/app"],
    "args": [None, ["--fast"], ["--slow", ODD_TEXT]],
    "env": [
        None,
        env(("A", "1")),
        env(("B", "2"), ("A", "$(B)")),
        env(("A", "1"), ("B", "2"), ("A", "3")),
        [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
    ],
    "ports": [
        None,
        [{"containerPort": 80}],
        [{"containerPort": 80, "name": "http"}, {"containerPort": 80, "name": "metrics"}],
        [{"containerPort": 53, "protocol": "UDP"}, {"containerPort": 53, "protocol": "TCP"}],
    ],
    "readinessProbe": [None, {"httpGet": {"port": 80}}, {"tcpSocket": {"port": 80}}, {"exec": {"command": ["true"]}}],
    "resources": [None, {"requests": {"cpu": "10m"}}, {"limits": {"cpu": "20m", "memory": "8Mi"}}],
}
POD = {
    **{f"containers.0.{name}": values for name, values in CONTAINER.items()},
    "initContainers": [None, [{"name": "init", "image": "example/init:1", "env": env(("A", "1"), ("A", "2"))}]],
    "imagePullSecrets": [None, names("one"), names("two", "one", "two")],
    "hostAliases": [
        None,
        [{"ip": "192.0.2.1", "hostnames": ["a"]}],
        [{"ip": "192.0.2.1", "hostnames": ["a"]}, {"ip": "192.0.2.1", "hostnames": ["b"]}],
    ],
    "volumes": [None, [{"name": "data", "emptyDir": {}}], [{"name": "data", "configMap": {"name": "settings"}}]],
    "tolerations": [None, [{"key": "spot", "operator": "Exists"}]],
    "securityContext": [None, {"runAsUser": 1000}],
}
PODS_LABELS = {"app": "NAME", "track": "stable"}
SELECTORS = [{"matchLabels": {"app": "NAME"}}] * 3 + [{"matchLabels": PODS_LABELS}]


def under(prefix, variations):
    return {f"{prefix}.{path}": values for path, values in variations.items()}


def pod_spec(**more):
    """No scheduler has this name, so the pods cost nothing."""
    return {"containers": [{}], "schedulerName": "none", **more}


def workload(variations):
    base = {"spec": {"template": {"metadata": {"labels": PODS_LABELS}, "spec": pod_spec()}}}
    common = {"selector": SELECTORS, "minReadySeconds": [None, 5], **under("template.spec", POD)}
    return Kind("apps/v1", base, under("spec", common | variations))


def claim_templates(size):
    return [{"metadata": {"name": "store"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": storage(size)}}]


def storage(size):
    return {"requests": {"storage": size}}


def backend(name):
    return {"service": {"name": name, "port": {"number": 80}}}


def rule(*verbs):
    return {"apiGroups": [""], "resources": ["pods"], "verbs": list(verbs)}


JOB = {"template": {"spec": pod_spec(restartPolicy="Never")}}
RBAC = "rbac.authorization.k8s.io"
KINDS = {
    "Deployment": workload(
        {
            "replicas": [None, 0, 2],
            "paused": [None, True],
            "strategy": [None, {"type": "Recreate"}, {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 2}}],
        }
    ),
    "StatefulSet": workload(
        {
            "replicas": [None, 0],
            "volumeClaimTemplates": [None, None, claim_templates("1Gi"), claim_templates("2Gi")],
            "updateStrategy": [
                None,
                {"type": "OnDelete"},
                {"type": "RollingUpdate", "rollingUpdate": {"partition": 1}},
            ],
        }
    ),
    "DaemonSet": workload({"updateStrategy": [None, {"type": "OnDelete"}]}),
    "Job": Kind(
        "batch/v1",
        {"spec": JOB},
        under(
            "spec",
            {
                "suspend": [None, True, False],
                "parallelism": [None, 1, 2],
                "completions": [None, 2, 3],
                "activeDeadlineSeconds": [None, 86400],
                "backoffLimit": [None, 2],
                **under("template.spec", {path: POD[path] for path in list(POD)[:4]}),
            },
        ),
    ),
    "CronJob": Kind(
        "batch/v1",
        {"spec": {"jobTemplate": {"spec": JOB}}},
        under(
            "spec",
            {
                "schedule": ["@yearly", "0 0 29 2 *"],
                "suspend": [None, True],
                **under("jobTemplate.spec.template.spec", POD),
            },
        ),
    ),
    "Pod": Kind(
        "v1", {"spec": pod_spec()}, under("spec", {path: POD[path] for path in (*list(POD)[:4], "tolerations")})
    ),
    "Service": Kind(
        "v1",
        {},
        under(
            "spec",
            {
                "type": [None, "NodePort", "LoadBalancer"],
                "clusterIP": [None, None, None, "None"],
                "selector": [None, {"app": "web"}, {"role": "leader"}],
                "sessionAffinity": [None, "ClientIP"],
                "ports": [
                    [{"port": 80}],
                    [{"port": 80, "name": "http", "targetPort": "http"}, {"port": 443, "name": "https"}],
                    [{"port": 53, "name": "udp", "protocol": "UDP"}, {"port": 53, "name": "tcp"}],
                ],
            },
        ),
    ),
    "ConfigMap": Kind(
        "v1",
        {},
        {
            "data": [None, {"a": "1"}, {"b": ODD_TEXT, "c": ""}],
            "binaryData": [None, {"blob": "AAEC"}],
            "immutable": [None, None, True],
        },
    ),
    "Secret": Kind(
        "v1",
        {},
        {
            "data": [None, {"a": "MQ=="}, {"b": "Mg==", "c": ""}],
            "type": [None, None, "example.com/token"],
            "immutable": [None, None, True],
        },
    ),
    "ServiceAccount": Kind(
        "v1",
        {},
        {
            "imagePullSecrets": [None, names("one"), names("two", "one"), names("two", "two")],
            "secrets": [None, names("one"), names("one", "two", "one")],
            "automountServiceAccountToken": [None, False],
        },
    ),
    "PersistentVolumeClaim": Kind(
        "v1", {"spec": {"accessModes": ["ReadWriteOnce"]}}, {"spec.resources": [storage("1Gi"), storage("2Gi")]}
    ),
    "Ingress": Kind(
        "networking.k8s.io/v1",
        {},
        {
            "spec.defaultBackend": [backend("one"), backend("two")],
            "spec.rules": [None, [{"host": "a.example"}], [{"host": "b.example"}, {"host": "a.example"}]],
            "spec.tls": [None, [{"secretName": "tls"}]],
        },
    ),
    "NetworkPolicy": Kind(
        "networking.k8s.io/v1",
        {},
        {
            "spec.podSelector": [{}, {"matchLabels": {"app": "web"}}],
            "spec.ingress": [None, [{}], [{"from": [{"namespaceSelector": {}}]}]],
            "spec.egress": [None, [{"ports": [{"port": 53}]}]],
        },
    ),
    "PodDisruptionBudget": Kind(
        "policy/v1", {"spec": {}}, {"spec.minAvailable": [None, 0, "50%"], "spec.selector": [None, {}, SELECTORS[0]]}
    ),
    "Role": Kind(f"{RBAC}/v1", {}, {"rules": [None, [rule("get")], [rule("list"), rule("get", "watch")]]}),
    "RoleBinding": Kind(
        f"{RBAC}/v1",
        {"roleRef": {"apiGroup": RBAC, "kind": "Role"}},
        {"roleRef.name": ["one", "one", "two"], "subjects": [None, [{"kind": "ServiceAccount", "name": "web"}]]},
    ),
    "Widget": Kind(
        "example.io/v1",
        {"spec": {}},
        {
            "spec.size": [None, 0, 1.5],
            "spec.parts": [None, {}, {"a": {"b": ODD_TEXT}}, [], env(("A", "1"), ("A", "2"))],
        },
    ),
}
