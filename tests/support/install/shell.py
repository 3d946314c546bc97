"""A user at a shell who follows the install guide, and a stand-in for the kubelet that would run the operator's pod."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

from karmada_py.sandbox.process import clean_environment
from tests.support.charts import IMAGE
from tests.support.harness import ROOT, ref
from tests.support.install.container import Container
from tests.support.sandbox.programs import program

NAMESPACE = "karmada-system"
DEPLOYMENT = ref("apps/v1", "Deployment", "karmada-py", NAMESPACE)
_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"
_POD_FIELDS = {"metadata.name": "karmada-py-0", "metadata.namespace": NAMESPACE}


def block(heading, language, page="docs/guides/install.md"):
    """The first code block in that language under a heading of the page."""
    page = (ROOT / page).read_text()
    section = re.search(rf"^##+ {re.escape(heading)}\n(.*?)(?=^##+ |\Z)", page, re.M | re.S)[1]
    return re.search(rf"^```{language}\n(.*?)^```", section, re.M | re.S)[1]


class Kubelet:
    """Runs one replica of the chart's Deployment, with only what the pod would be given."""

    def __init__(self, cluster):
        self._cluster = cluster
        self._template = None
        self.operator = None
        self.past_logs = ""

    def sync(self):
        deployment = self._cluster.find(DEPLOYMENT)
        template = deployment and deployment["spec"]["template"]
        if template != self._template:
            self.close()
            if template and all(self._files(volume) is not None for volume in template["spec"]["volumes"]):
                self._template = template
                self._start(template["spec"])

    def restart(self, *extra_args):
        """Starts the container again, with these after the pod's own arguments."""
        template = self._template
        self.close()
        self._template = template
        [container] = template["spec"]["containers"]
        self._start(template["spec"] | {"containers": [container | {"args": [*container["args"], *extra_args]}]})

    def log(self):
        return self.past_logs + (self.operator.log() if self.operator else "")

    def close(self):
        if self.operator:
            self.operator.stop()
            self.past_logs = self.log()
            self.operator.close()
        self.operator = self._template = None

    def _start(self, pod):
        [container] = pod["containers"]
        volumes = {volume["name"]: volume for volume in pod["volumes"]}
        files = {mount["mountPath"]: self._files(volumes[mount["name"]]) for mount in container["volumeMounts"]}
        if pod["automountServiceAccountToken"]:
            path = self._cluster.path(ref("v1", "ServiceAccount", pod["serviceAccountName"], NAMESPACE))
            token = self._cluster.call("POST", f"{path}/token", {"spec": {}})["status"]["token"]
            files[_ACCOUNT] = {"token": token, "ca.crt": self._cluster.authority.decode(), "namespace": NAMESPACE}
        self.operator = Container(pod, files, self._environment(container))
        self.operator.start()
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert self.operator.probe(container[probe]["httpGet"]["path"]) == 200

    def _environment(self, container):
        server = urlsplit(self._cluster.url)
        env = {"KUBERNETES_SERVICE_HOST": server.hostname, "KUBERNETES_SERVICE_PORT": str(server.port)}
        env["HOSTNAME"] = _POD_FIELDS["metadata.name"]
        for each in container["env"]:
            if "valueFrom" in each:
                env[each["name"]] = _POD_FIELDS[each["valueFrom"]["fieldRef"]["fieldPath"]]
            else:
                env[each["name"]] = re.sub(r"\$\((\w+)\)", lambda found: env[found[1]], each["value"])
        return env

    def _files(self, volume):
        """None while its Secret is missing."""
        if "configMap" in volume:
            return self._cluster.get(ref("v1", "ConfigMap", volume["configMap"]["name"], NAMESPACE))["data"]
        if "secret" in volume:
            secret = self._cluster.find(ref("v1", "Secret", volume["secret"]["secretName"], NAMESPACE))
            return secret and {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}
        return {}


class Shell:
    """In a copy of the checkout, with `cluster` as the current context and no other credentials."""

    def __init__(self, cluster, folder):
        self.folder = folder
        shutil.copytree(ROOT / "operator", folder / "operator")
        (folder / "examples").symlink_to(ROOT / "examples")
        (programs := folder / "bin").mkdir()
        for name in ("helm", "kubectl"):
            (programs / name).symlink_to(program(name))
        (programs / "karmada-py").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m karmada_py "$@"\n')
        (programs / "karmada-py").chmod(0o755)
        self.env = {name: value for name, value in clean_environment().items() if not name.startswith("HELM_")} | {
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "KUBECONFIG": str(cluster.kubeconfig),
            "IMAGE": IMAGE,
        }
        self.kubelet = Kubelet(cluster)

    def run(self, script):
        """Returns what it printed. Afterwards the operator runs, if its Deployment says so."""
        done = subprocess.run(["sh", "-ec", script], cwd=self.folder, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, f"{script}\n{done.stderr}\n{self.kubelet.log()}"
        self.kubelet.sync()
        return done.stdout

    def follow(self, heading):
        """Runs a section's commands. The pod gets its chance to start before the first one that waits for it."""
        before, *rest = re.split(r"^(?=kubectl wait)", block(heading, "sh"), maxsplit=1, flags=re.M)
        return "".join(map(self.run, [before, *rest]))

    def helm(self, verb, values):
        (self.folder / "values.json").write_text(json.dumps({"image": {"repository": IMAGE}} | values))
        return self.run(f"helm {verb} karmada-py operator/chart -n {NAMESPACE} -f values.json")


def policy(name, namespace, *kinds, **spec):
    """Selects the templates of that name, in kinds given as (apiVersion, kind), for every cluster."""
    selectors = [{"apiVersion": api_version, "kind": kind, "name": name} for api_version, kind in kinds]
    spec = {"resourceSelectors": selectors, "placement": {}} | spec
    return ref("policy.karmada.io/v1alpha1", "PropagationPolicy", name, namespace) | {"spec": spec}


def binding(name, namespace):
    return ref("work.karmada.io/v1alpha2", "ResourceBinding", name, namespace)


def workload(kind, name, namespace, pod=None, **spec):
    template = {
        "metadata": {"labels": {"app": name}},
        "spec": {"containers": [{"name": "main", "image": "nginx"}], **(pod or {})},
    }
    selector = {} if kind == "Job" else {"selector": {"matchLabels": {"app": name}}}
    api_version = "batch/v1" if kind == "Job" else "apps/v1"
    return ref(api_version, kind, name, namespace) | {"spec": {"template": template, **selector, **spec}}
