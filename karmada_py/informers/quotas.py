"""Keeps the quotas in the snapshot, wherever the scheduler runs, and their accounts fresh for whoever reports them."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

from karmada_py.api.quota import ElasticQuota, FederatedResourceQuota, Quota
from karmada_py.engine.cache.fleet import Fleet
from karmada_py.engine.quota.ledger import Account, QuotaKey
from karmada_py.kube.debouncer import Debouncer
from karmada_py.kube.errors import Forbidden, KubeError
from karmada_py.kube.informer import Informer
from karmada_py.kube.resource import Key, Resource
from karmada_py.manager.context import ControllerContext
from karmada_py.telemetry.quotas import observe_quotas

log = logging.getLogger(__name__)

_REFRESH_SECONDS = 0.5


class QuotaInformer(Informer[Quota]):
    """A scheduler that has taken karmada-scheduler's place may have its permissions, which need not cover quotas."""

    is_dispensable = True
    is_forbidden = False

    def report(self, error: KubeError | None) -> None:
        was_forbidden, self.is_forbidden = self.is_forbidden, isinstance(error, Forbidden)
        if not (self.is_forbidden and self.is_dispensable):
            super().report(error)
            return
        if not was_forbidden:
            log.error(
                "%s; scheduling goes on, but no new %s is enforced until this is allowed", error, self.resource.kind
            )
        self.error = None
        self.synced.set()


class QuotaWatch:
    def __init__(self, context: ControllerContext, fleet: Fleet, on_changed: Callable[[], None]) -> None:
        self.accounts: Sequence[Account] = ()
        """A moment old. It is replaced and never changed, so another thread may read it."""
        self.on_refreshed: Callable[[], None] = lambda: None
        self._fleet, self._on_changed = fleet, on_changed
        self._edited: set[Key] = set()
        self._refresh = Debouncer(self._refresh_accounts, lambda: _REFRESH_SECONDS)
        self.elastic, self.federated = (
            QuotaInformer(context.client, Resource.of(model), partial(_parse, model))
            for model in (ElasticQuota, FederatedResourceQuota)
        )
        self.informers = (self.elastic, self.federated)
        for informer in self.informers:
            context.watch(informer, optional=True)
            informer.subscribe(self._on_quota)
            informer.subscribe_unreadable(lambda _, found: context.events.unreadable(found))
        observe_quotas(lambda: self.accounts, lambda: {i.resource.kind: i.is_forbidden for i in self.informers})

    def touch(self) -> None:
        """Says that the accounts may have changed."""
        self._refresh.request()

    def has_counted(self, quota: Quota) -> bool:
        """Whether `accounts` knows of the quota's present spec."""
        return Key.of(quota) not in self._edited

    def _on_quota(self, key: Key, old: Quota | None, new: Quota | None) -> None:
        self.touch()
        if old and new and (old.metadata.uid, old.spec) == (new.metadata.uid, new.spec):
            return
        self._edited.add(key)
        if new is None:
            self._fleet.remove_quota(QuotaKey(*key))
        else:
            self._fleet.add_quota(new)
        self._on_changed()

    def _refresh_accounts(self) -> None:
        self.accounts = self._fleet.quota_accounts()
        self._edited.clear()
        self.on_refreshed()


def _parse(model: type[Quota], raw: object) -> Quota:
    return model.model_validate(raw)
