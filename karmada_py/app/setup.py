"""The names that `--controllers` takes. A controller is imported only if it is asked for."""

import pkgutil
from collections.abc import Callable, Collection

from karmada_py.app.operator_metrics import observe_operator
from karmada_py.controllers.placement.controller import PlacementController
from karmada_py.manager.context import ControllerContext
from karmada_py.manager.controller import Controller

_OTHERS = {
    "cluster-status": "cluster.status:ClusterStatusController",
    "cluster": "cluster.lifecycle:ClusterController",
    "binding": "binding.controller:BindingController",
    "execution": "execution.controller:ExecutionController",
    "status": "binding.status:StatusController",
    "dependencies": "binding.dependencies:DependenciesController",
    "taint-policy": "failover.taint_policy:TaintPolicyController",
    "failover": "failover.controller:FailoverController",
    "rebalancer": "failover.rebalancer:RebalancerController",
    "descheduler": "failover.descheduler:DeschedulerController",
    "quota": "quota.controller:QuotaController",
}
NAMES = ("detector", "scheduler", *_OTHERS)


def build(names: Collection[str], context: ControllerContext) -> list[Controller]:
    controllers: list[Controller] = []
    # These two share a reconcile, so that a binding is created with its decision already in it.
    if "detector" in names or "scheduler" in names:
        controllers.append(PlacementController(context, names))
    for name, path in _OTHERS.items():
        if name in names:
            factory: Callable[[ControllerContext], Controller] = pkgutil.resolve_name(f"karmada_py.controllers.{path}")
            controllers.append(factory(context))
    observe_operator(context, names)
    if context.config.admission.enabled:  # no controller: it serves from the start, on a standby too
        pkgutil.resolve_name("karmada_py.webhook:install")(context)
    return controllers
