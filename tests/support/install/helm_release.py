"""The life of a `helm create` chart on a fleet, with `--wait` at every step. It holds on any kind of host."""

import json
import subprocess

from karmada_py.sandbox.process import clean_environment
from tests.support.harness import PATIENCE, condition, eventually, ref
from tests.support.sandbox.programs import program

REPLICAS = 2
_BUDGET = """\
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "app.fullname" . }}
spec:
  minAvailable: 1
  selector:
    matchLabels:
      {{- include "app.selectorLabels" . | nindent 6 }}
"""
_HOOK = """\
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-upgrade,pre-rollback
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: migrate, image: example/migrate}
"""
_KINDS = (
    ("apps/v1", "Deployment"),
    ("v1", "Service"),
    ("v1", "ServiceAccount"),
    ("networking.k8s.io/v1", "Ingress"),
    ("policy/v1", "PodDisruptionBudget"),
)


class Release:
    """The release `app`, of a chart that `helm create` makes in `folder`."""

    def __init__(self, kubeconfig, namespace, folder, helm):
        self._command = [helm, f"--kubeconfig={kubeconfig}", f"--namespace={namespace}"]
        self._folder = folder
        self.must("create", "app")
        (folder / "app/templates/budget.yaml").write_text(_BUDGET)
        (folder / "app/templates/hook.yaml").write_text(_HOOK)

    def run(self, *args):
        env = {name: value for name, value in clean_environment().items() if not name.startswith(("HELM_", "XDG_"))}
        env["HOME"] = str(self._folder)
        return subprocess.run([*self._command, *args], cwd=self._folder, env=env, capture_output=True, text=True)

    def must(self, *args):
        done = self.run(*args)
        assert done.returncode == 0, f"helm {args}: {done.stderr}"
        return done.stdout

    def history(self):
        return [each["status"] for each in json.loads(self.must("history", "app", "-o", "json"))]


def _chart(tag):
    return "app", "./app", f"--set=image.tag={tag},replicaCount={REPLICAS},ingress.enabled=true"


def _waiting(seconds=PATIENCE):
    return "--wait", "--wait-for-jobs", f"--timeout={seconds}s"


def _ready_tags(member, namespace):
    pods = member.list("v1", "Pod", namespace, labels="app.kubernetes.io/instance=app")
    staying = (pod for pod in pods if "deletionTimestamp" not in pod["metadata"])
    ready = (pod for pod in staying if condition(pod, "Ready").get("status") == "True")
    return sorted(pod["spec"]["containers"][0]["image"].partition(":")[2] for pod in ready)


def install_upgrade_fail_and_roll_back(host, members, namespace, folder, *, helm=None):
    """Asserts that Helm returns when every member is ready and not before, and that it fails if one cannot be.

    `host` is a client with a `kubeconfig`, on which the namespace exists and an operator runs. `members` are all that
    have joined it, at least two. Their pods' outcomes are set here. `folder` is empty.
    """
    release, hook = (
        Release(host.kubeconfig, namespace, folder, helm or program("helm")),
        ref("batch/v1", "Job", "migrate", namespace),
    )
    policy = ref("policy.karmada.io/v1alpha1", "PropagationPolicy", "app", namespace)
    host.create(policy | {"spec": {"resourceSelectors": [{"apiVersion": "*", "kind": "*"}], "placement": {}}})
    *lucky, unlucky = members
    for member in members:
        member.kubelets.set_outcome(lambda pod: "ready" if pod["spec"]["restartPolicy"] == "Always" else "succeeded")

    def running():
        return [_ready_tags(member, namespace) for member in members]

    def completed_hooks():
        jobs = [member.get(hook) for member in members]
        assert [condition(job, "Complete").get("status") for job in jobs] == ["True"] * len(members)
        return {job["metadata"]["uid"] for job in jobs}

    release.must("install", *_chart("v1"), *_waiting())
    assert running() == [["v1"] * REPLICAS] * len(members)
    eventually(lambda: all(member.find(ref(*kind, "app", namespace)) for member in members for kind in _KINDS))

    release.must("upgrade", *_chart("v2"), *_waiting())
    assert running() == [["v2"] * REPLICAS] * len(members)
    first_hooks = completed_hooks()

    # Only one member cannot pull the image. Helm tries again once the others do, when the time limit cannot be why.
    unlucky.kubelets.break_image("nginx:bad")
    for _ in range(2):
        failed = release.run("upgrade", *_chart("bad"), "--no-hooks", *_waiting(2))
        assert (failed.returncode, "deadline exceeded" in failed.stderr) == (1, True), failed.stderr
        eventually(running, [["bad"] * REPLICAS] * len(lucky) + [["v2"] * REPLICAS])

    release.must("rollback", "app", "2", *_waiting())
    unlucky.kubelets.fix_image("nginx:bad")
    assert running() == [["v2"] * REPLICAS] * len(members)
    assert completed_hooks().isdisjoint(first_hooks)
    assert release.history()[2:] == ["failed", "failed", "deployed"]
    assert [member.list("v1", "Secret", namespace, labels="owner=helm") for member in members] == [[]] * len(members)
    assert host.list("v1", "Pod", namespace) == []
