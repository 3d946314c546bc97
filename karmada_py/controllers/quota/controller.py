"""The `quota` controller: the status of quotas, static assignments and reclaim. Scheduler and delivery enforce."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from karmada_py.api.base import Json, Model
from karmada_py.api.quota import ElasticQuota, FederatedResourceQuota, Quota
from karmada_py.controllers.quota.assignments import Assignments
from karmada_py.controllers.quota.reclaimer import Reclaimer
from karmada_py.controllers.quota.status import elastic_status, excess_in, federated_status, flaws_of
from karmada_py.engine.quota.ledger import Account
from karmada_py.informers.bindings import BindingInformer
from karmada_py.informers.destinations import DestinationInformer
from karmada_py.informers.quotas import QuotaInformer
from karmada_py.informers.scheduler_cache import CacheEvent, GrantsChanged, SchedulerCache
from karmada_py.informers.templates import TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.errors import NotFound
from karmada_py.kube.events import Subject
from karmada_py.kube.index import Index
from karmada_py.kube.patch import merge_patch_between
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext

_BACKLOG_PAUSE_SECONDS = 5.0


class QuotaController:
    """Reconciles the status of quotas, and runs static assignments and reclaim."""

    def __init__(
        self,
        context: ControllerContext,
        bindings: BindingInformer,
        templates: TemplateInformer,
        works: WorkInformer,
        destinations: DestinationInformer,
        cache: SchedulerCache,
    ) -> None:
        self._context = context
        self._watch = cache.quotas
        self._queue = WorkQueue[Key]("quota")
        self._accounts: dict[Key, Account] = {}
        self._assignments = Assignments(context, works, destinations, cache.snapshot.grants, self._queue.add)
        self._reclaimer = Reclaimer(context, bindings, templates, cache) if context.config.quotas.reclaim else None
        self._written: set[Key] = set()
        """The quotas that anyone has written to since the accounts were refreshed."""
        self._by_cluster = Index[str, Quota](_assigned_clusters)
        self._by_namespace = Index[str, Quota](lambda quota: [quota.metadata.namespace])
        self._watch.federated.subscribe(self._on_federated)
        self._queue.drop_until_run(self._is_gone)
        destinations.subscribe(lambda cluster: self._add_all(self._by_cluster[cluster]))
        cache.subscribe(self._on_cache_event)

    async def run(self) -> None:
        self._follow_accounts()
        self._watch.touch()
        async with asyncio.TaskGroup() as group:
            group.create_task(self._queue.run(self._reconcile))
            if self._reclaimer:
                group.create_task(self._reclaimer.run())

    def _follow_accounts(self) -> None:
        """Only once it runs: while the caches fill, the accounts are those of half a fleet."""
        self._watch.on_refreshed.subscribe(self._on_refreshed)
        for informer in self._watch.informers:
            informer.subscribe(lambda key, *_: self._written.add(key))

    def _is_gone(self, key: Key) -> bool:
        return self._watch.federated.get(key) is None and not self._assignments.has_works(key)

    def _on_refreshed(self) -> None:
        before, self._accounts = self._accounts, {Key(*account.key): account for account in self._watch.accounts}
        for key, account in self._accounts.items():
            if key in self._written or account != before.get(key):
                self._queue.add_after(key, _BACKLOG_PAUSE_SECONDS if self._context.busy() else 0)
        self._written.clear()
        if self._reclaimer:
            self._reclaimer.note(self._watch.accounts)

    def _on_cache_event(self, event: CacheEvent) -> None:
        if isinstance(event, GrantsChanged):
            self._add_all(self._by_namespace.any_of([event.namespace] if event.namespace else self._by_namespace))

    def _on_federated(self, key: Key, old: Quota | None, new: Quota | None) -> None:
        self._by_cluster.update(key, old, new)
        self._by_namespace.update(key, old, new)
        self._queue.add(key)

    def _add_all(self, keys: Iterable[Key]) -> None:
        for key in sorted(keys):
            self._queue.add(key)

    async def _reconcile(self, key: Key) -> None:
        informer = self._watch.federated if key.namespace else self._watch.elastic
        if key in informer.unreadable:
            return
        if not informer.synced.is_set():
            self._queue.retry(key)  # Works without the CRD of their quota are left alone
            return
        quota, obstacles = informer.get(key), list[str]()
        if key.namespace and not isinstance(quota, ElasticQuota):
            obstacles, has_failed = await self._assignments.sync(key, quota)
            if has_failed:
                self._queue.retry(key)
        # After an edit, the account is that of the old spec until the next refresh.
        if quota and (account := self._accounts.get(key)) and self._watch.has_counted(quota):
            await self._report(informer, quota, account, obstacles)

    async def _report(self, informer: QuotaInformer, quota: Quota, account: Account, obstacles: list[str]) -> None:
        key = Key.of(quota)
        status: Model
        if isinstance(quota, FederatedResourceQuota):
            status = federated_status(quota, account, self._assignments.reported(key))
        else:
            status = elastic_status(quota, account, self._context.now())
        if message := "; ".join(filter(None, (flaws_of(account), *obstacles))):
            reason = account.flaws[0].reason if account.flaws else "NotDelivered"
            self._context.events.warning(Subject.of(quota), reason, message, topic="quota")
        if message := excess_in(account):
            self._context.events.warning(Subject.of(quota), "OverQuota", message, topic="excess")
        if status != quota.status and (patch := merge_patch_between(quota.status.to_json(), status.to_json())):
            with suppress(NotFound):
                written = await self._context.client.merge_patch(
                    informer.resource,
                    key,
                    {"status": patch},
                    subresource="status",
                    resource_version=quota.metadata.resource_version,
                )
                informer.observe(written)
                if isinstance(quota, FederatedResourceQuota):
                    self._tell_of_status(quota, patch)

    def _tell_of_status(self, quota: FederatedResourceQuota, patch: Json) -> None:
        success, subject, version = self._context.events.success, Subject.of(quota), quota.metadata.generation
        if "aggregatedStatus" in patch:
            success(subject, "AggregateStatusSucceed", "The members' usage is collected", version=version)
        if patch.keys() & {"overall", "overallUsed"}:
            success(subject, "CollectOverallStatusSucceed", "The overall usage is collected", version=version)


def _assigned_clusters(quota: Quota) -> list[str]:
    assignments = quota.spec.static_assignments if isinstance(quota, FederatedResourceQuota) else ()
    return [each.cluster_name for each in assignments]
