"""The end of a Work: its objects leave the member, or are let go, and then the Work itself is deleted."""

import logging
from typing import Protocol

from karmada_py.api.keys import WORK_FINALIZER
from karmada_py.api.work import Work
from karmada_py.controllers.execution.applier import Applier
from karmada_py.controllers.execution.pause import Pause
from karmada_py.engine.delivery.destination import Destination
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.delivery.work_state import DeletionMode, Retirement
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.events import Subject
from karmada_py.kube.resource import Key
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.fields import dig, group_kind

log = logging.getLogger(__name__)


class Deleter(Protocol):
    """What ends the Works that are not to be applied any more."""

    def is_ending(self, tracked: TrackedWork, destination: Destination | None) -> bool: ...

    async def end(self, tracked: TrackedWork, destination: Destination | None, applier: Applier | None) -> bool:
        """`applier` is None if this process cannot reach the member.

        Returns whether to try again shortly. Whatever else holds the deletion up queues the Work when it ends.
        """


class WorkDeleter:
    """Ends a retired Work: it deletes or releases the member's objects, and then deletes the Work."""

    def __init__(self, context: ControllerContext, works: WorkInformer, pause: Pause) -> None:
        self._works, self._events, self._pause = works, context.events, pause

    def is_ending(self, tracked: TrackedWork, destination: Destination | None) -> bool:
        is_deleted = tracked.work.metadata.deletion_timestamp is not None
        return is_deleted or _must_go(tracked, destination) or tracked.state.deletion_mode is not None

    async def end(self, tracked: TrackedWork, destination: Destination | None, applier: Applier | None) -> bool:
        if tracked.work.metadata.deletion_timestamp is not None:
            await self._finalize(tracked, destination, applier)
        elif _must_go(tracked, destination):
            return await self._retire(tracked, destination, applier)
        else:
            await self._take_back(tracked)
        return False

    async def _finalize(self, tracked: TrackedWork, destination: Destination | None, applier: Applier | None) -> None:
        async def may_go() -> bool:
            return not self._pause.is_on

        if destination is not None and not _is_lost(destination) and not tracked.is_removed:
            if destination.is_pull:
                return
            how = tracked.state.deletion_mode  # it was handed to an agent, and the member has turned Push since
            if how and not (applier and await applier.remove_all(how, may_go)):
                return
        await self._drop(tracked.work)

    async def _retire(self, tracked: TrackedWork, destination: Destination | None, applier: Applier | None) -> bool:
        work = tracked.work
        if destination is None or _is_lost(destination):
            log.warning("Giving up Work %s; what it holds stays on the member", Key.of(work))
            await self._drop(work)
            return False
        # A suspension would hold up the unjoin for ever, and releasing an object deletes nothing.
        is_suspended = bool(work.spec.suspend_dispatching)
        if is_suspended and not destination.leaving_since:
            return False
        preserve = bool(work.spec.preserve_resources_on_deletion) or destination.keeps_workloads or is_suspended
        orphans = tracked.state.retired is Retirement.ORPHANED
        if self._is_needed_again(tracked) or (not preserve and self._defines_a_kind_in_use(tracked)):
            return True

        async def may_go() -> bool:
            is_allowed = not self._pause.is_on if preserve else await self._pause.allows_deleting(work)
            latest = self._works.get(Key.of(work))
            is_unchanged = latest is not None and latest.work.metadata == work.metadata
            return is_allowed and is_unchanged and not self._is_needed_again(tracked)

        how: DeletionMode = "Release" if preserve else "Orphan" if orphans else "Background"
        if destination.is_pull:
            # A deletion cannot be taken back, so it waits for the member, by when the Work may be wanted again.
            if (destination.is_ready or not destination.has_agent) and await may_go():
                await self._hand_to_agent(tracked, destination, how)
        elif applier is not None and await applier.remove_all(how, may_go):
            await self._drop(work)
        return self._is_needed_again(tracked)

    def _is_needed_again(self, tracked: TrackedWork) -> bool:
        """A workload may come to a cluster just as its dependency is retired there. That is about to be taken back."""
        if tracked.template is None or tracked.state.retired is not Retirement.MOVED:
            return False
        return any(not each.is_retired for each in self._works.needing_on(tracked.template, tracked.cluster))

    async def _drop(self, work: Work) -> None:
        """Deletes the Work and nothing else. One that Karmada made, or that an agent was to finish, has a finalizer."""
        if WORK_FINALIZER in work.metadata.finalizers:
            others = _other_finalizers(work)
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

    async def _hand_to_agent(self, tracked: TrackedWork, destination: Destination, how: DeletionMode) -> None:
        """An agent deletes the objects of a Work that the finalizer holds. If none was ever seen, none is awaited."""
        work, state = tracked.work, tracked.state
        is_handed_over = WORK_FINALIZER in work.metadata.finalizers and state.deletion_mode is not None
        if is_handed_over or not (destination.has_agent or tracked.applied):
            await self._works.delete(work)
            return
        state.deletion_mode = how
        metadata = work.metadata.replace(finalizers=(*_other_finalizers(work), WORK_FINALIZER))
        # Karmada's agent reads no mode and cannot orphan the pods, so it keeps the whole object.
        spec = work.spec.replace(preserve_resources_on_deletion=how != "Background", suspend_dispatching=None)
        await self._works.write(work, state.written_to(work.replace(metadata=metadata, spec=spec)))

    async def _take_back(self, tracked: TrackedWork) -> None:
        """For a Work that was about to be handed to the agent, and is wanted again."""
        work, state = tracked.work, tracked.state
        state.deletion_mode = None
        metadata = work.metadata.replace(finalizers=_other_finalizers(work))
        await self._works.write(work, state.written_to(work.replace(metadata=metadata)))


def _must_go(tracked: TrackedWork, destination: Destination | None) -> bool:
    """Nobody retires a Work that no binding made, so it goes with its cluster."""
    if tracked.is_retired or destination is None:
        return tracked.is_retired
    return destination.is_let_go or (destination.leaving_since is not None and tracked.template is None)


def _is_lost(destination: Destination) -> bool:
    return destination.leaving_since is not None and not destination.is_ready


def _other_finalizers(work: Work) -> tuple[str, ...]:
    return tuple(each for each in work.metadata.finalizers if each != WORK_FINALIZER)
