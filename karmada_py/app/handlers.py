"""kopf's handlers: policies arrive here, and so do the admission webhook's reviews.

They are registered on the operator's own registry, and only in a process that needs them. Nothing here is a
`kopf.on.create` or `kopf.on.update`, because those would put kopf's annotations on users' objects.
"""

from collections.abc import Awaitable, Callable
from typing import Any

import kopf

from karmada_py.informers.policies import PolicyInformer
from karmada_py.manager.kopf.runtime import KopfRuntime

_POLICIES = "policy.karmada.io/v1alpha1"


def watch_policies(runtime: KopfRuntime, policies: PolicyInformer) -> None:
    """Feeds the policy informer, whose subscribers then queue the templates that a changed policy selects."""

    @kopf.on.event(_POLICIES, "propagationpolicies", registry=runtime.registry)
    @kopf.on.event(_POLICIES, "clusterpropagationpolicies", registry=runtime.registry)
    async def on_policy(event: kopf.RawEvent, **_: object) -> None:
        runtime.tell(policies.on_event, event["type"], dict(event["object"]))


def admit_policies(runtime: KopfRuntime, review: Callable[..., Awaitable[None]]) -> None:
    """Serves the mutating webhook. A handler's id is the path that the webhook's configuration names."""

    @kopf.on.mutate(_POLICIES, "propagationpolicies", id="propagationpolicies", registry=runtime.registry)
    @kopf.on.mutate(_POLICIES, "clusterpropagationpolicies", id="clusterpropagationpolicies", registry=runtime.registry)
    async def on_review(**request: Any) -> None:
        await review(**request)
