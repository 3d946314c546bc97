"""Records each group's revisions in its PropagationRollout, and moves the newest through the stages."""

import logging
import time
from collections.abc import Mapping
from dataclasses import replace

from karmada_py.api.binding import Binding
from karmada_py.api.policy import Policy
from karmada_py.api.rollout import Rollout, RolloutSpec, RolloutStatus
from karmada_py.controllers.binding.rollout.gate import Observation, RolloutGate
from karmada_py.controllers.binding.rollout.groups import Group, Groups
from karmada_py.controllers.binding.rollout.reporting import RolloutReporter
from karmada_py.controllers.binding.rollout.store import ContentStore
from karmada_py.controllers.binding.rollout.surveyor import Surveyor
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.rollout import history
from karmada_py.engine.rollout.progress import advance
from karmada_py.informers.bindings import BindingInformer, template_of
from karmada_py.informers.destinations import DestinationInformer
from karmada_py.informers.policies import PolicyInformer
from karmada_py.informers.rollouts import RolloutInformer
from karmada_py.informers.templates import TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.errors import Forbidden, Invalid, NotFound
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.template import TemplateKey

log = logging.getLogger(__name__)

_WORKERS = 2
_GATHER_SECONDS = 0.05
_DOUBT_SECONDS = 0.5
_MOST_SETTLING_PERIODS = 10

_Observations = Mapping[TemplateKey, Observation]


class RolloutController:
    """The reconciler of PropagationRollouts. Each step is stored before any Work follows it."""

    def __init__(
        self,
        context: ControllerContext,
        *,
        rollouts: RolloutInformer,
        policies: PolicyInformer,
        bindings: BindingInformer,
        templates: TemplateInformer,
        works: WorkInformer,
        destinations: DestinationInformer,
        groups: Groups,
        gate: RolloutGate,
        store: ContentStore,
        surveyor: Surveyor,
    ) -> None:
        self._context, self._settings = context, context.config.delivery
        self._rollouts, self._bindings, self._templates, self._works = rollouts, bindings, templates, works
        self._groups, self._gate, self._store, self._surveyor = groups, gate, store, surveyor
        self._reporter = RolloutReporter(context, rollouts, policies, bindings)
        self._queue = WorkQueue[Key]("rollout")
        self._queue.drop_until_run(self._is_gone, self._forget)
        self._started = context.now()
        self._policy_names: dict[Key, str] = {}
        """For the rollouts that are yet to be created."""
        self._settling: dict[Key, tuple[Mapping[TemplateKey, str], float, float]] = {}
        """The changes that wait to be recorded, with when the last and the first was seen."""
        self._under_way: set[Key] = set()
        gate.on_observed.subscribe(self._on_observed)
        rollouts.subscribe(self._on_rollout)
        policies.subscribe(self._on_policy)
        bindings.subscribe(self._on_binding)
        works.subscribe(self._on_work)
        destinations.subscribe(self._on_destination)

    async def run(self) -> None:
        self._started = self._context.now()
        await self._queue.run(self._reconcile, _WORKERS)

    async def _reconcile(self, key: Key) -> None:
        if key in self._settling and (name := self._policy_names.get(key)):
            await self._groups.read_policy(Key(key.namespace, name))
        stored = self._rollouts.get(key)
        group = Group(key, self._policy_names.get(key) or (stored.status.policy if stored else ""))
        seen = dict(self._gate.observations.get(group, {}))
        before = stored.status if stored else RolloutStatus()
        members = {each for each in {*seen, *map(history.key_of, before.templates)} if self._belongs(each, group)}
        self._settle_observations(group, {each: seen.pop(each) for each in seen.keys() - members}, drop=True)
        status = self._next(group, stored, members, seen)
        try:
            if status is None and stored:
                await self._rollouts.delete(stored)
            elif status and status != before:
                await self._save_contents(before, status, seen)
                await self._rollouts.write_status(key, stored, status)
                self._reporter.announce(group, before, status)
        except (Forbidden, NotFound) as error:
            if stored and isinstance(error, NotFound) and self._rollouts.get(key) is None:
                return  # it has just been deleted, and is in the queue again
            await self._reporter.cannot_record(group, seen, error)
            if group.policy_name:
                self._queue.retry(key)  # the gate holds every change meanwhile
                return
        self._settle_observations(group, seen, drop=not group.policy_name)
        await self._reporter.summarize_on_policy(group, status)

    def _next(
        self, group: Group, stored: Rollout | None, members: set[TemplateKey], seen: _Observations
    ) -> RolloutStatus | None:
        """None if there is nothing to keep."""
        now, spec = self._context.now(), stored.spec if stored else RolloutSpec()
        status = (
            stored.status if stored and stored.status.history else history.first_status(group.policy_name, spec, now)
        )
        baselines = {key: each.baseline.digest for key, each in seen.items() if each.baseline}
        status = history.with_templates(status, members, {key: each.uid for key, each in seen.items()}, baselines)
        if not status.templates:
            self._settling.pop(group.rollout, None)
            return None
        newest = {history.key_of(each): each.versions[-1].digest for each in status.templates}
        changes = {
            key: each.present.digest
            for key, each in seen.items()
            if newest.get(key, each.present.digest) != each.present.digest
        }
        policy = self._groups.policy_of(group)
        strategy = policy.spec.rollout if policy else None
        if changes and not group.policy_name:
            status = history.completed(history.with_revision(status, changes, self._described(seen, changes), now), now)
        elif strategy and self._has_settled(group.rollout, changes, members - seen.keys()):
            status, changes = history.with_revision(status, changes, self._described(seen, changes), now), {}
        status = history.steered(status, spec, now)
        if strategy and not status.is_at_rest:
            survey = self._surveyor.survey(group, status, strategy, seen)
            survey.doubt = "a newer change to be recorded" if changes else survey.doubt
            status, due = advance(status, spec, strategy, survey, now=now, watching_since=self._started)
            if due:
                self._queue.add_after(group.rollout, (due - now).total_seconds())
            if survey.doubt:
                self._queue.add_after(group.rollout, _DOUBT_SECONDS)
        limit = 0 if self._groups.has_lost_policy(group) else max(self._settings.revision_history_limit, 1)
        status = history.trimmed(status, limit)
        return status.replace(observed_generation=stored.metadata.generation if stored else 1)

    def _described(self, seen: _Observations, changes: Mapping[TemplateKey, str]) -> str:
        rule = self._templates.interpreter.rule
        return history.described({key: seen[key].present.images(rule(key.group, key.kind)) for key in changes})

    def _has_settled(self, key: Key, changes: Mapping[TemplateKey, str], unseen: set[TemplateKey]) -> bool:
        """The objects of one `kubectl apply` arrive one by one, and must make one revision."""
        now, period = time.monotonic(), self._settings.revision_settle_seconds
        known, last, first = self._settling.pop(key, (changes, now, now))
        is_catching_up = any(self._templates.versions(each) or not self._templates.is_settled(each) for each in unseen)
        last = last if known == changes and not is_catching_up else now
        left = min(last + period, first + period * _MOST_SETTLING_PERIODS) - now
        if changes and left > 0:
            self._settling[key] = changes, last, first
            self._queue.add_after(key, left)
        return bool(changes) and left <= 0

    def _belongs(self, key: TemplateKey, group: Group) -> bool:
        if not self._templates.is_settled(key):
            return True
        if any(each.finished for each in self._templates.versions(key)):
            return False
        groups = self._groups.of(key)
        if group.policy_name:
            return group in groups
        is_delivered = any(not each.is_retired for each in self._works.of_template(key).values())
        return not groups and (is_delivered or bool(self._templates.versions(key)))

    async def _save_contents(self, before: RolloutStatus, after: RolloutStatus, seen: _Observations) -> None:
        new = history.contents_of(after) - history.contents_of(before)
        for key, observation in seen.items():
            for content in observation.contents:
                if (key, content.digest) in new:
                    try:
                        await self._store.save(key, content)
                    except Invalid:  # the server's answer may quote a Secret
                        log.warning("A revision of %s is too large to store, so only its Works will have it", key)

    def _settle_observations(self, group: Group, done: _Observations, *, drop: bool) -> None:
        """Their baselines are recorded. The gate may have seen something newer since."""
        current = self._gate.observations.get(group, {})
        for key, observation in done.items():
            if (latest := current.get(key)) is observation and drop:
                del current[key]
            elif latest and latest.baseline and latest.baseline is observation.baseline:
                current[key] = replace(latest, baseline=None)
        if not current:
            self._gate.observations.pop(group, None)
            self._policy_names.pop(group.rollout, None)

    def _is_gone(self, key: Key) -> bool:
        policy = self._groups.policy_of(Group(key, self._policy_names.get(key, "")))
        return policy is None and self._rollouts.get(key) is None

    def _forget(self, key: Key) -> None:
        self._policy_names.pop(key, None)

    def _on_observed(self, group: Group) -> None:
        if group.policy_name:
            self._policy_names[group.rollout] = group.policy_name
        self._queue.add_after(group.rollout, _GATHER_SECONDS if group.policy_name else 0)

    def _on_rollout(self, key: Key, old: Rollout | None, new: Rollout | None) -> None:
        (self._under_way.add if new and not new.status.is_at_rest else self._under_way.discard)(key)
        self._queue.add(key)

    def _on_policy(self, key: Key, old: Policy | None, new: Policy | None) -> None:
        before, after = (each and (each.metadata.uid, each.spec.rollout) for each in (old, new))
        if before != after and any(each and (each.spec.rollout or each.status.rollout) for each in (old, new)):
            self._on_observed(Group(Key(key.namespace, history.rollout_name(key.name, bool(key.namespace))), key.name))

    def _on_binding(self, _: Key, old: Binding | None, new: Binding | None) -> None:
        if binding := new or old:
            self._touch(template_of(binding), even_at_rest=new is None)

    def _on_work(self, _: Key, old: TrackedWork | None, new: TrackedWork | None) -> None:
        if (tracked := new or old) and tracked.template:
            self._touch(tracked.template, even_at_rest=new is None or new.is_retired)

    def _on_destination(self, _: str) -> None:
        for key in self._under_way:
            self._queue.add_after(key, _GATHER_SECONDS)

    def _touch(self, template: TemplateKey, *, even_at_rest: bool) -> None:
        for key in self._rollouts.listing(template):
            if even_at_rest or key in self._under_way:
                self._queue.add_after(key, _GATHER_SECONDS)
