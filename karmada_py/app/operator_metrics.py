"""Feeds the on-call metrics from what the controllers already hold. It costs nothing until a scrape."""

import asyncio
import logging
from collections import Counter
from collections.abc import Collection

from karmada_py import __version__
from karmada_py.api.cluster import Cluster
from karmada_py.api.membership import READY
from karmada_py.api.meta import find_condition
from karmada_py.informers.bindings import BindingInformer
from karmada_py.kube import errors
from karmada_py.manager.context import ControllerContext
from karmada_py.telemetry.operator_metrics import ProblemCounter, gauge

_API_ERRORS = (
    errors.Unreachable,
    errors.Unauthorized,
    errors.Forbidden,
    errors.NotFound,
    errors.Invalid,
    errors.TooManyRequests,
    errors.ServerError,
    errors.ApiError,
)


def observe_operator(context: ControllerContext, controllers: Collection[str]) -> None:
    """It asks for no cache that `controllers` do not, and so for no further permission."""
    gauge("karmada_operator_info", "Always 1.", ["version"], lambda: {(__version__,): 1})
    gauge("karmada_operator_leader", "1 on the replica that may write.", [], lambda: {(): int(context.may_write())})
    gauge(
        "karmada_operator_stale_caches",
        "Kinds on the host that are not being followed.",
        [],
        lambda: {(): len(context.cache_problems())},
    )
    context.in_background(_count_problems)
    if "scheduler" in controllers or "cluster-status" in controllers:
        clusters = context.informer(Cluster)
        gauge(
            "karmada_member_ready",
            "1 if the member's Ready condition is True.",
            ["member"],
            lambda: {(cluster.metadata.name,): _is_ready(cluster) for cluster in list(clusters.values())},
        )
    if "scheduler" in controllers or "binding" in controllers:
        bindings = context.shared(BindingInformer)
        labels = ["condition", "status", "reason"]
        gauge("karmada_binding_conditions", "Bindings, by their conditions.", labels, lambda: _conditions(bindings))


async def _count_problems() -> None:
    logger, counter = logging.getLogger("karmada_py"), ProblemCounter(_API_ERRORS)
    logger.addHandler(counter)
    try:
        await asyncio.Future()
    finally:
        logger.removeHandler(counter)


def _is_ready(cluster: Cluster) -> int:
    ready = find_condition(cluster.status.conditions, READY)
    return int(ready is not None and ready.status == "True")


def _conditions(bindings: BindingInformer) -> Counter[tuple[str, ...]]:
    return Counter(
        (condition.type, condition.status, condition.reason)
        for binding in list(bindings)
        for condition in binding.status.conditions
    )
