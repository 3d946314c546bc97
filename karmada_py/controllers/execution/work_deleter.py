"""The end of a Work: its objects leave the member, or are let go, and then the Work itself is deleted."""

import logging

from karmada_py.api.keys import WORK_FINALIZER
from karmada_py.api.work import Work
from karmada_py.controllers.execution.applier import Applier, DeletionMode
from karmada_py.controllers.execution.pause import Pause
from karmada_py.engine.delivery.destination import Destination
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.delivery.work_state import Retirement
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.events import Subject
from karmada_py.kube.resource import Key
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.fields import dig, group_kind

log = logging.getLogger(__name__)


def must_go(tracked: TrackedWork, destination: Destination | None) -> bool:
    """Nobody retires a Work that no binding made, so it goes with its cluster."""
    if tracked.is_retired or destination is None:
        return tracked.is_retired
    return destination.is_let_go or (destination.leaving_since is not None and tracked.template is None)


class WorkDeleter:
    """Ends a retired Work: it deletes or releases the member's objects, and then deletes the Work."""

    def __init__(self, context: ControllerContext, works: WorkInformer, pause: Pause) -> None:
        self._works, self._events, self._pause = works, context.events, pause

    async def retire(self, tracked: TrackedWork, destination: Destination | None, applier: Applier | None) -> bool:
        """`applier` is None if the member cannot be reached.

        Returns whether to try again shortly. Whatever else holds the deletion up queues the Work when it ends.
        """
        work = tracked.work
        if destination is None or (destination.leaving_since and not destination.is_ready):
            log.warning("Giving up Work %s; what it holds stays on the member", Key.of(work))
            await self.drop(work)
            return False
        # A suspension would hold up the unjoin for ever, and releasing an object deletes nothing.
        is_suspended = bool(work.spec.suspend_dispatching)
        if is_suspended and not destination.leaving_since:
            return False
        preserve = bool(work.spec.preserve_resources_on_deletion) or destination.keeps_workloads or is_suspended
        orphans = tracked.state.retired is Retirement.ORPHANED
        if not preserve and self._defines_a_kind_in_use(tracked):
            return True

        async def may_go() -> bool:
            is_allowed = not self._pause.is_on if preserve else await self._pause.allows_deleting(work)
            latest = self._works.get(Key.of(work))
            return is_allowed and latest is not None and latest.work.metadata == work.metadata

        if destination.is_pull:
            if await may_go():  # an agent cannot orphan the pods, so it keeps the whole object
                await self._hand_to_agent(tracked, preserve or orphans)
        elif applier is not None:
            how: DeletionMode = "Release" if preserve else "Orphan" if orphans else "Background"
            for manifest in work.spec.workload.manifests:
                if not await applier.remove(manifest, how, may_go):
                    return False
            await self.drop(work)
        return False

    async def drop(self, work: Work) -> None:
        """Deletes the Work and nothing else. One that Karmada made, or that an agent was to finish, has a finalizer."""
        finalizers = work.metadata.finalizers
        if WORK_FINALIZER in finalizers:
            others = tuple(each for each in finalizers if each != WORK_FINALIZER)
            await self._works.write(work, work.replace(metadata=work.metadata.replace(finalizers=others)))
        elif work.metadata.deletion_timestamp is None:
            await self._works.delete(work)

    def _defines_a_kind_in_use(self, tracked: TrackedWork) -> bool:
        """Deleting a CRD on the member would delete every object of its kind there."""
        if tracked.template is None or tracked.template[:2] != ("apiextensions.k8s.io", "CustomResourceDefinition"):
            return False
        kind = dig(tracked.manifest, "spec", "group"), dig(tracked.manifest, "spec", "names", "kind")
        held = (each.work.spec.workload.manifests for each in self._works.on_cluster(tracked.cluster))
        if not any(group_kind(manifest) == kind for manifests in held for manifest in manifests):
            return False
        message = f"{tracked.template} stays on {tracked.cluster} for as long as Works hold a {kind[1]} there"
        self._events.warning(Subject.of(tracked.work), "CrdInUse", message, topic="crd")
        return True

    async def _hand_to_agent(self, tracked: TrackedWork, preserve: bool) -> None:
        """An agent deletes the objects of a Work that its finalizer holds. If none has reported, none is waited for."""
        work = tracked.work
        if tracked.applied is not None and WORK_FINALIZER not in work.metadata.finalizers:
            metadata = work.metadata.replace(finalizers=(*work.metadata.finalizers, WORK_FINALIZER))
            spec = work.spec.replace(preserve_resources_on_deletion=preserve, suspend_dispatching=None)
            await self._works.write(work, work.replace(metadata=metadata, spec=spec))
        else:
            await self._works.delete(work)
