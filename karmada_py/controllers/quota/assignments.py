"""Turns a FederatedResourceQuota's `staticAssignments` into Works that hold a ResourceQuota."""

from collections.abc import Callable
from contextlib import suppress

from pydantic import ValidationError

from karmada_py.api.membership import execution_namespace
from karmada_py.api.meta import ObjectMeta
from karmada_py.api.quota import ClusterQuotaStatus, FederatedResourceQuota, StaticClusterAssignment
from karmada_py.api.work import Work, WorkloadTemplate, WorkSpec
from karmada_py.engine.delivery.planning import Removal
from karmada_py.engine.delivery.rendering import retired
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.delivery.work_state import Retirement, WorkState
from karmada_py.engine.model.grants import Grants
from karmada_py.engine.quota.tree import assignment_errors
from karmada_py.informers.destinations import DestinationInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.errors import ApiError, Conflict
from karmada_py.kube.events import Subject
from karmada_py.kube.resource import Key
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.management import as_managed
from karmada_py.workloads.names import work_name
from karmada_py.workloads.template import TemplateKey

_NAMESPACE_LABEL = "federatedresourcequota.karmada.io/namespace"
"""Karmada's mark on such a Work."""


class Assignments:
    """Reconciles the Works that carry a FederatedResourceQuota's ResourceQuotas to the members."""

    def __init__(
        self,
        context: ControllerContext,
        works: WorkInformer,
        destinations: DestinationInformer,
        grants: Grants,
        wake: Callable[[Key], None],
    ) -> None:
        self._context, self._wake = context, wake
        self._works, self._destinations, self._grants = works, destinations, grants
        self._by_quota: dict[Key, dict[str, TrackedWork]] = {}
        """Then by cluster."""
        self._works.subscribe(self._on_work)

    async def sync(self, key: Key, quota: FederatedResourceQuota | None) -> tuple[list[str], bool]:
        """Returns what stands in the way, and whether to try again. Faulty assignments change no member."""
        if quota is not None and assignment_errors(quota):
            return [], False
        wanted = {each.cluster_name: each for each in quota.spec.static_assignments} if quota else {}
        existing, obstacles, has_failed = dict(self._by_quota.get(key, {})), [], False
        before = self._generations(key)
        for cluster in sorted({*wanted, *existing}):
            try:
                obstacle = await self._sync_cluster(key, wanted.get(cluster), existing.get(cluster))
            except Conflict:
                raise
            except ApiError as error:
                obstacle, has_failed = str(error), True
            if obstacle:
                obstacles.append(f"cluster {cluster} has no ResourceQuota as assigned: {obstacle}")
        if quota is not None and not obstacles and (after := self._generations(key)) != before:
            message = "Its static assignments are written as Works"
            self._context.events.success(Subject.of(quota), "SyncWorkSucceed", message, version=after)
        return obstacles, has_failed

    def has_works(self, key: Key) -> bool:
        return key in self._by_quota

    def reported(self, key: Key) -> list[ClusterQuotaStatus]:
        statuses = []
        for cluster, tracked in sorted(self._by_quota.get(key, {}).items()):
            if not tracked.is_retired and tracked.reported:
                with suppress(ValidationError):
                    said = {part: tracked.reported.get(part) for part in ("hard", "used")}
                    statuses.append(ClusterQuotaStatus.model_validate({"clusterName": cluster, **said}))
        return statuses

    def _generations(self, key: Key) -> frozenset[tuple[str, int]]:
        works = (each.work.metadata for each in self._by_quota.get(key, {}).values())
        return frozenset((each.uid, each.generation) for each in works)

    async def _sync_cluster(self, key: Key, wanted: StaticClusterAssignment | None, old: TrackedWork | None) -> str:
        if wanted is None:
            if old is not None and not old.is_retired:
                await self._works.write(old.work, retired(old.work, Removal(Retirement.TEMPLATE_DELETED, False)))
            return ""
        destination = self._destinations.get(wanted.cluster_name)
        if destination is None:
            return "there is no such Cluster"
        if destination.leaving_since or (old and old.work.metadata.deletion_timestamp):
            return ""
        if refusal := self._grants.refusal(key.namespace, destination.cluster):
            return f"the cluster is {refusal}"
        work = self._work(key, wanted, old)
        if old is None and self._works.get(Key.of(work)):
            return "a policy already sends it one of this name"
        await self._works.write(old.work if old else None, work)
        return old.applied.message if old and old.applied and old.applied.status == "False" else ""

    def _work(self, key: Key, assignment: StaticClusterAssignment, old: TrackedWork | None) -> Work:
        metadata = ObjectMeta(
            namespace=execution_namespace(assignment.cluster_name),
            name=work_name(TemplateKey("", "ResourceQuota", *key)),
            labels={_NAMESPACE_LABEL: key.namespace},
        )
        work = old.work if old else Work(metadata=metadata, spec=WorkSpec())
        manifest = {
            "apiVersion": "v1",
            "kind": "ResourceQuota",
            "metadata": {"namespace": key.namespace, "name": key.name},
            "spec": {"hard": {name: str(limit) for name, limit in assignment.hard.items()}},
        }
        workload = WorkloadTemplate(manifests=(as_managed(manifest, *Key.of(work)),))
        state = WorkState.of(work)
        state.retired = None
        if old is None:
            state.template_seen = self._context.now()
        return state.written_to(work.replace(spec=work.spec.replace(workload=workload)))

    def _on_work(self, _: Key, old: TrackedWork | None, new: TrackedWork | None) -> None:
        if old and (key := _quota_of(old)):
            del self._by_quota[key][old.cluster]
            if not self._by_quota[key]:
                del self._by_quota[key]
            self._wake(key)
        if new and (key := _quota_of(new)):
            self._by_quota.setdefault(key, {})[new.cluster] = new
            self._wake(key)


def _quota_of(tracked: TrackedWork) -> Key | None:
    work = tracked.work
    is_ours = _NAMESPACE_LABEL in work.metadata.labels and tracked.cluster and len(work.spec.workload.manifests) == 1
    return Key.of(tracked.manifest) if is_ours else None
