"""A member cluster: a control plane with Kubernetes' own controllers and scheduler, on simulated nodes."""

from collections.abc import Mapping

from karmada_py.sandbox.client import ref
from karmada_py.sandbox.kubelet.server import KubeletServer
from karmada_py.sandbox.nodes import DEFAULT_CAPACITY, Kubelets, node
from karmada_py.sandbox.plane import ControlPlane
from karmada_py.sandbox.process import Process

# Only what workloads and `join` need, so that a host and three members fit on two cores.
CONTROLLERS = (
    "cronjob-controller",
    "daemonset-controller",
    "deployment-controller",
    "disruption-controller",
    "garbage-collector-controller",
    "job-controller",
    "namespace-controller",
    "persistentvolume-binder-controller",
    "persistentvolume-protection-controller",
    "persistentvolumeclaim-protection-controller",
    "replicaset-controller",
    "replicationcontroller-controller",
    "resourcequota-controller",
    "serviceaccount-controller",
    "serviceaccount-token-controller",
    "statefulset-controller",
    "ttl-after-finished-controller",
)
_QUICK = ("--kube-api-qps=200", "--kube-api-burst=400")


class Member(ControlPlane):
    """A cluster in which workloads get pods, pods get ready, Jobs finish and CronJobs fire."""

    controller_names: tuple[str, ...] = CONTROLLERS
    controller_args: tuple[str, ...] = ()

    def __init__(self, name: str, *, nodes: int = 2, capacity: Mapping[str, str] = DEFAULT_CAPACITY) -> None:
        # That plugin taints new nodes, and the controller that would lift the taint does not run.
        super().__init__(name, apiserver_args=["--disable-admission-plugins=TaintNodesByCondition"])
        self.nodes = [node(f"{name}-node-{number}", capacity) for number in range(1, nodes + 1)]
        self.kubelets = Kubelets(self)
        self.kubelet_server = KubeletServer(self)
        self._controllers: list[Process] = []

    def start(self) -> None:
        super().start()
        self._cleanup.enter_context(self.kubelet_server)
        for each in self.nodes:
            each["status"] |= self.kubelet_server.node_status
        self.create_all(self.nodes)
        self._start_controllers()
        self._cleanup.callback(self.kubelets.stop)
        self.kubelets.start()

    def kill(self) -> None:
        """Takes the cluster down as a power cut would. Its data survives."""
        while self._controllers:
            self._controllers.pop().kill()
        self.stop_apiserver()

    def revive(self) -> None:
        """Brings back whatever is down, at the same address."""
        if self.apiserver.exit_code is not None:
            self.start_apiserver()
        if not self._controllers:
            self._start_controllers()

    def _start_controllers(self) -> None:
        names = ",".join(self.controller_names)
        manager = self.spawn_controller_manager(*_QUICK, f"--controllers={names}", *self.controller_args)
        self._controllers = [manager, self.spawn_client("kube-scheduler", *_QUICK)]
        for process in self._controllers:
            process.wait_until(lambda: self.find(ref("v1", "ServiceAccount", "default")) is not None)
