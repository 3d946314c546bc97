#!/usr/bin/env python3
"""Counts what an ordinary host's own controllers do, minute by minute, about 500 templates that nobody changes.

The host runs every controller of kube-controller-manager, and has the chart installed. The counts come from its audit
log. docs/design/ordinary-host.md describes the method.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from karmada_py.api.keys import TEMPLATES_ONLY
from karmada_py.sandbox.client import Json, ref
from karmada_py.sandbox.operator import Operator
from karmada_py.sandbox.plane import running
from tests.support.charts import CHART
from tests.support.harness import eventually, join
from tests.support.install.shell import workload
from tests.support.sandbox.member import Member
from tests.support.sandbox.plane import ControlPlane
from tests.support.sandbox.programs import program

NAMESPACE = "idle"
CLAIMS = 10
_STORAGE = {"accessModes": ["ReadWriteOnce"]}
_AUDIT = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts:kube-system"], "namespaces": [NAMESPACE]}],
}


def templates() -> Iterator[Json]:
    def named(count: int, api_version: str, kind: str, spec: Json) -> Iterator[Json]:
        return (ref(api_version, kind, f"{kind.lower()}-{n}", NAMESPACE) | {"spec": spec} for n in range(count))

    once = {"restartPolicy": "Never"}
    for kind, count in {"Deployment": 200, "StatefulSet": 30, "DaemonSet": 10, "Job": 50}.items():
        for n in range(count):
            yield workload(kind, f"{kind.lower()}-{n}", NAMESPACE, once if kind == "Job" else None)
    nightly = {"schedule": "@yearly", "jobTemplate": {"spec": workload("Job", "yearly", NAMESPACE, once)["spec"]}}
    yield from named(20, "batch/v1", "CronJob", nightly)
    budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": "deployment-0"}}}
    yield from named(30, "policy/v1", "PodDisruptionBudget", budget)
    yield from named(150, "v1", "Service", {"ports": [{"port": 80}], "selector": {"app": "deployment-0"}})
    yield from named(CLAIMS, "v1", "PersistentVolumeClaim", _STORAGE | {"resources": {"requests": {"storage": "1Gi"}}})


def install(host: ControlPlane, chart: Path) -> None:
    where = "-n", "karmada-system", "--create-namespace", f"--kubeconfig={host.kubeconfig}"
    command = [program("helm"), "install", "karmada-py", chart, *where, "--set=image.repository=example"]
    subprocess.run(command, check=True, capture_output=True)
    host.kubectl("wait", "--for=condition=Established", "crd", "--all", "--timeout=5m")
    host.spawn_controller_manager(
        "--use-service-account-credentials",
        # The number of retries is the same at any rate, and at the default of 20 they take half an hour.
        *("--kube-api-qps=200", "--kube-api-burst=400"),
    )
    host.create(ref("v1", "Node", "host") | {"status": {"conditions": [{"type": "Ready", "status": "True"}]}})
    namespace = ref("v1", "Namespace", NAMESPACE)
    namespace["metadata"]["labels"] = {TEMPLATES_ONLY: "true"}
    host.create(namespace)
    eventually(lambda: host.list("v1", "ServiceAccount", NAMESPACE), seconds=300)


def propagate(host: ControlPlane, member: Member) -> None:
    member.kubelets.set_outcome(lambda pod: "ready" if pod["spec"]["restartPolicy"] == "Always" else "succeeded")
    volume = _STORAGE | {"capacity": {"storage": "1Gi"}, "hostPath": {"path": "/data"}}
    member.create_all(ref("v1", "PersistentVolume", f"volume-{n}") | {"spec": volume} for n in range(CLAIMS))
    join(host, member)
    everything = list(templates())
    kinds = sorted({(each["apiVersion"], each["kind"]) for each in everything})
    selectors = [{"apiVersion": api_version, "kind": kind} for api_version, kind in kinds]
    policy = ref("policy.karmada.io/v1alpha1", "PropagationPolicy", "all", NAMESPACE)
    host.create_all([policy | {"spec": {"resourceSelectors": selectors, "placement": {}}}, *everything])


def report(minute: int, audit: TextIO) -> None:
    """Of the requests since the last call. A line that is still being written is left out."""
    requests = [json.loads(line) for line in audit.readlines() if line.endswith("}\n")]
    events = sum(
        each["objectRef"]["resource"] == "events" and each["responseStatus"]["code"] < 300 for each in requests
    )
    callers = Counter(each["user"]["username"].rpartition(":")[2] for each in requests)
    print(f"{minute:6} {len(requests):8} {events:6}  {dict(callers.most_common())}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=18, help="how long to watch (default: %(default)s)")
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder:
        rules, log = Path(folder, "policy.json"), Path(folder, "audit.log")
        rules.write_text(json.dumps(_AUDIT))
        audited = f"--audit-policy-file={rules}", f"--audit-log-path={log}", "--audit-log-maxsize=1000"
        host = ControlPlane(apiserver_args=[*audited, "--disable-admission-plugins=TaintNodesByCondition"])
        member = Member("a", nodes=4)
        with running(host, member):
            install(host, CHART)
            with Operator(host.kubeconfig), log.open() as audit:
                propagate(host, member)
                print("minute requests Events  by controller", flush=True)
                start = time.monotonic()
                for minute in range(1, minutes + 1):
                    time.sleep(max(start + 60 * minute - time.monotonic(), 0))
                    report(minute, audit)
                bindings = host.list("work.karmada.io/v1alpha2", "ResourceBinding", NAMESPACE)
                conditions = [each for binding in bindings for each in binding["status"]["conditions"]]
                print("bindings:", dict(Counter(each["reason"] for each in conditions if each["type"] == "Healthy")))


if __name__ == "__main__":
    main()
