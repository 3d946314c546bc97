"""A host like one that a user has already: an ordinary cluster, into which Helm installs a chart."""

import json
from pathlib import Path

from karmada_py.sandbox.client import Json, ref
from karmada_py.sandbox.member import Member
from karmada_py.sandbox.process import Process
from karmada_py.sandbox.programs import program

_YEAR_SECONDS = 365 * 86400


class OrdinaryHost(Member):
    """It has one simulated node, and runs every default controller under that controller's own account."""

    controller_names = ("*",)
    # A simulated node sends no heartbeat.
    controller_args = ("--use-service-account-credentials", f"--node-monitor-grace-period={_YEAR_SECONDS}s")

    def __init__(self, name: str = "host") -> None:
        super().__init__(name, nodes=1)

    def install_chart(self, chart: Path, release: str, namespace: str, values: Json) -> None:
        values_file, home = self.folder / "values.json", self.folder / "helm"
        values_file.write_text(json.dumps(values))
        flags = [f"--kubeconfig={self.kubeconfig}", f"--namespace={namespace}", f"--values={values_file}"]
        env = {f"HELM_{kind}_HOME": str(home) for kind in ("CACHE", "CONFIG", "DATA")} | {"KUBECACHEDIR": str(home)}
        helm = Process(
            [program("helm"), "install", release, chart, "--create-namespace", *flags], self.folder / "helm.log", env
        )
        self._cleanup.callback(helm.kill)
        helm.wait_for_success()

    def token_of(self, namespace: str, service_account: str) -> str:
        path = self.path(ref("v1", "ServiceAccount", service_account, namespace))
        return str(
            self.call("POST", f"{path}/token", {"spec": {"expirationSeconds": _YEAR_SECONDS}})["status"]["token"]
        )
