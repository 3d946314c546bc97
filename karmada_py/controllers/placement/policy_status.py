"""Keeps each policy's status true, without letting that get in the way of placing workloads."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from contextlib import contextmanager, suppress
from typing import NamedTuple

from karmada_py.api.binding import Binding
from karmada_py.api.cluster import Cluster
from karmada_py.api.conditions import FAULTS, HEALTHY, SCHEDULED, HealthReason, is_scheduled
from karmada_py.api.meta import find_condition
from karmada_py.api.policy import ClusterPropagationPolicy, Policy, PolicyStatus, PropagationPolicy
from karmada_py.controllers.placement.host_runs import HostRuns
from karmada_py.controllers.placement.queue import SchedulingQueue
from karmada_py.engine.detector import Detection, Loser, PolicyIndex, PolicyKey
from karmada_py.engine.detector.policy_report import READY, Findings, named_clusters, policy_status
from karmada_py.informers.bindings import BindingInformer, template_of
from karmada_py.informers.dynamic import denial_in
from karmada_py.informers.policies import PolicyInformer
from karmada_py.informers.templates import TemplateInformer
from karmada_py.kube.errors import Forbidden, NotFound
from karmada_py.kube.events import Subject
from karmada_py.kube.index import Index
from karmada_py.kube.informer import Informer
from karmada_py.kube.patch import merge_patch_between
from karmada_py.kube.resource import Key, Resource
from karmada_py.kube.turns import in_turns
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.fields import group_of
from karmada_py.workloads.selection import specificity
from karmada_py.workloads.template import Api, TemplateKey
from karmada_py.workloads.wildcard import is_wildcard

_GATHER_SECONDS = 0.5
_GATHER_SECONDS_PER_TEMPLATE = 0.0002
_BACKLOG_PATIENCE_SECONDS = 30
_DEPENDENCY_APIS = tuple(("v1", kind) for kind in ("ConfigMap", "PersistentVolumeClaim", "Secret", "ServiceAccount"))


class _Outcome(NamedTuple):
    """What the detector last concluded about one template."""

    holder: PolicyKey | None
    """None for an object that is never propagated. Every policy that selects it is then a loser."""
    held_back: str
    """Why the binding does not follow the holder's present spec, if it does not."""
    losers: tuple[Loser, ...]

    @property
    def policies(self) -> list[PolicyKey]:
        return [*filter(None, [self.holder]), *(loser.policy for loser in self.losers)]


class PolicyStatuses:
    """The controller that writes the status of propagation policies."""

    def __init__(
        self,
        context: ControllerContext,
        bindings: BindingInformer,
        templates: TemplateInformer,
        policies: PolicyInformer,
        clusters: Informer[Cluster],
        placements: SchedulingQueue,
        controllers: Collection[str],
    ) -> None:
        self._context, self._placements, self._controllers = context, placements, controllers
        self._policies, self._templates = policies, templates
        self._bindings, self._clusters = bindings, clusters
        self._outcomes: dict[TemplateKey, _Outcome] = {}
        self._selected: defaultdict[PolicyKey, set[TemplateKey]] = defaultdict(set)
        self._denials: dict[TemplateKey, str] = {}
        self._index = PolicyIndex()
        self._queue = WorkQueue[Key]("policy status")
        self._queue.drop_until_run(lambda key: policies.get(key) is None)
        self._deadline = 0.0
        self._by_named_cluster = Index[str, Policy](lambda policy: named_clusters(policy.spec))
        self._by_api = Index[Api, Policy](_reported_apis)
        self._policies.subscribe(self._by_named_cluster.update)
        self._policies.subscribe(self._by_api.update)
        self._policies.subscribe(self._on_policy)
        self._bindings.subscribe(self._on_binding)
        self._clusters.subscribe(self._on_cluster)
        self._templates.subscribe_kinds(self._on_kind)
        self._host_runs = HostRuns(context, templates, self._touch_holder, self._on_namespace)

    def templates_of(self, policy: PolicyKey) -> Set[TemplateKey]:
        """Those that it selects, whether or not it holds them."""
        return self._selected.get(policy, frozenset())

    def record(self, template: TemplateKey, detection: Detection) -> None:
        if winner := detection.match.winner:
            self._set(template, _Outcome(PolicyKey.of(winner), detection.why_not, detection.match.losers))
            return
        selecting = {
            entry.key
            for version in (self._templates.versions(template) if detection.excluded else ())
            for entry in self._index.candidates(version)
            if specificity(entry.selectors, version)
        }
        losers = tuple(Loser(policy, detection.excluded) for policy in sorted(selecting))
        self._set(template, _Outcome(None, "", losers) if losers else None)

    def forget(self, template: TemplateKey) -> None:
        self._set(template, None)

    @contextmanager
    def reporting_denial(self, template: TemplateKey) -> Iterator[None]:
        """Around a reconcile: if it lacks a permission, the template's policy says so until one succeeds."""
        try:
            yield
        except Forbidden as error:
            if (denial := denial_in(error)) and self._denials.get(template) != denial:
                self._denials[template] = denial
                self._touch_holder(template)
            raise
        if self._denials.pop(template, None):
            self._touch_holder(template)

    async def run(self) -> None:
        # Until every template has been looked at once, the counts would be wrong, not just late.
        await self._placements.idle.wait()
        await self._queue.run(self._reconcile, workers=4)

    def _set(self, template: TemplateKey, outcome: _Outcome | None) -> None:
        old = self._outcomes.pop(template, None)
        if outcome is not None:
            self._outcomes[template] = outcome
        if old == outcome:
            return
        for policy in old.policies if old else ():
            self._selected[policy].discard(template)
            if not self._selected[policy]:
                del self._selected[policy]
            self._touch(Key(policy.namespace, policy.name))
        for policy in outcome.policies if outcome else ():
            self._selected[policy].add(template)
            self._touch(Key(policy.namespace, policy.name))

    def _touch(self, policy: Key) -> None:
        """Its status is counted from all its templates, so the more it has, the more changes are gathered first."""
        kind = (PropagationPolicy if policy.namespace else ClusterPropagationPolicy).KIND.kind
        size = len(self.templates_of(PolicyKey(kind, *policy)))
        self._queue.add_after(policy, max(_GATHER_SECONDS, size * _GATHER_SECONDS_PER_TEMPLATE))

    def _touch_holder(self, template: TemplateKey) -> None:
        if (outcome := self._outcomes.get(template)) and outcome.holder:
            self._touch(Key(outcome.holder.namespace, outcome.holder.name))

    def _on_policy(self, key: Key, old: Policy | None, new: Policy | None) -> None:
        if new is None and old is not None:
            self._index.remove(PolicyKey.of(old))
        elif new is not None and (old is None or _selection(old) != _selection(new)):
            self._index.add(new)
        self._touch(key)

    def _on_binding(self, _: Key, old: Binding | None, new: Binding | None) -> None:
        binding = new or old
        if binding and (_waits_for(old), _fault(old)) != (_waits_for(new), _fault(new)):
            self._touch_holder(template_of(binding))

    def _on_namespace(self, namespace: str) -> None:
        for template in self._templates.in_namespace(namespace):
            self._touch_holder(template.key)

    def _on_cluster(self, cluster: Key, old: Cluster | None, new: Cluster | None) -> None:
        if self._placements.is_open and (old is None or new is None):
            for key in self._by_named_cluster[cluster.name]:
                self._touch(key)

    def _on_kind(self, api: Api) -> None:
        for key in self._by_api.any_of([api, *filter(is_wildcard, self._by_api)]):
            self._touch(key)

    async def _reconcile(self, key: Key) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._patience()):
                while not self._placements.idle.is_set():  # a template may be queued before this wakes
                    await self._placements.idle.wait()
        policy = self._policies.get(key)
        if policy is None or key in self._policies.unreadable or (findings := self._findings(policy)) is None:
            return
        await self._add_templates(PolicyKey.of(policy), findings)
        status = policy_status(policy, findings, self._context.now())
        if status != policy.status:
            self._announce(policy, status)
            await self._write(policy, status)

    def _patience(self) -> float:
        """How much longer statuses give way to the present backlog."""
        now = asyncio.get_running_loop().time()
        if self._placements.idle.is_set() or now > self._deadline + _GATHER_SECONDS:
            self._deadline = now + _BACKLOG_PATIENCE_SECONDS
        return max(self._deadline - now, 0)

    def _findings(self, policy: Policy) -> Findings | None:
        """None while a kind is still being listed."""
        findings = Findings(self._controllers)
        key, named = PolicyKey.of(policy), _apis(policy)
        if any(map(is_wildcard, named)) and (served := self._templates.served_kinds):
            if not served.settled:
                return None
            findings.unusable_kinds += filter(None, [served.problem])
        in_use = {template[:2] for template in self.templates_of(key)}
        for api in sorted(self._templates.expand(named)):
            watch = self._templates.watch_of(api)
            if watch is not None and not watch.settled:
                return None
            if watch is not None and watch.is_reading:
                self._touch(Key.of(policy))
                return None
            if watch is not None and watch.denial:
                findings.denials.append(watch.denial)
            elif api not in named and (group_of(api[0]), api[1]) not in in_use:
                continue  # a wildcard covers many kinds that its owner has never heard of
            elif problem := watch.problem if watch else self._templates.exclusions.kind_reason(*api):
                findings.unusable_kinds.append(problem)
            elif self._templates.interpreter.lacks_rule(group_of(api[0]), api[1]):
                findings.kinds_without_rule.append(" ".join(api))
        findings.missing_clusters += [name for name in named_clusters(policy.spec) if not self._exists(name)]
        if policy.spec.propagate_deps:
            watches = filter(None, map(self._templates.watch_of, _DEPENDENCY_APIS))
            findings.dependency_denials += [watch.denial for watch in watches if watch.denial]
        return findings

    async def _add_templates(self, key: PolicyKey, findings: Findings) -> None:
        async for template in in_turns(self.templates_of(key)):
            if template not in self.templates_of(key):  # it has left meanwhile, and the policy is queued again
                continue
            outcome = self._outcomes[template]
            if outcome.holder != key:
                lost = findings.held_by_others if outcome.holder else findings.excluded
                lost[template] = next(each.reason for each in outcome.losers if each.policy == key)
                continue
            binding = next(iter(self._bindings.of_template(template)), None)
            if fault := _fault(binding):
                reason, message = fault
                (findings.not_applied if reason == HealthReason.NOT_APPLIED else findings.unhealthy)[template] = message
            if why := outcome.held_back or _waits_for(binding):
                findings.waiting[template] = why
            else:
                findings.scheduled += 1
            if denial := self._denials.get(template):
                findings.denials.append(denial)
            if template in self._host_runs:
                findings.run_by_host.append(template)

    def _exists(self, cluster: str) -> bool:
        return self._clusters.get(Key("", cluster)) is not None or Key("", cluster) in self._clusters.unreadable

    def _announce(self, policy: Policy, status: PolicyStatus) -> None:
        for condition in status.conditions:
            said = find_condition(policy.status.conditions, condition.type)
            if condition.type != READY and (said is None or said.message != condition.message):
                self._context.events.warning(
                    Subject.of(policy), condition.type, condition.message, topic=condition.type
                )

    async def _write(self, policy: Policy, status: PolicyStatus) -> None:
        patch = {"status": merge_patch_between(policy.status.to_json(), status.to_json())}
        patch["status"].update(matched=status.matched, scheduled=status.scheduled, waiting=status.waiting)
        resource, version = Resource.of(type(policy)), policy.metadata.resource_version
        # The policy has just been deleted, or its CRD is Karmada's, which has no status.
        with suppress(NotFound):
            reply = await self._context.client.merge_patch(
                resource, Key.of(policy), patch, subresource="status", resource_version=version
            )
            self._policies.observe(reply)


def _apis(policy: Policy) -> set[Api]:
    return {(selector.api_version, selector.kind) for selector in policy.spec.resource_selectors}


def _reported_apis(policy: Policy) -> set[Api]:
    """The kinds whose troubles its status tells of."""
    return _apis(policy).union(_DEPENDENCY_APIS if policy.spec.propagate_deps else ())


def _selection(policy: Policy) -> object:
    return policy.spec.resource_selectors, policy.metadata.deletion_timestamp


def _fault(binding: Binding | None) -> tuple[str, str] | None:
    """The reason and message of its `Healthy` condition, if that needs the user."""
    said = find_condition(binding.status.conditions, HEALTHY) if binding else None
    return (said.reason, said.message) if said and said.reason in FAULTS else None


def _waits_for(binding: Binding | None) -> str:
    """Empty once it is placed."""
    if binding is None:
        return "it has no binding yet"
    condition = find_condition(binding.status.conditions, SCHEDULED)
    if condition is not None and condition.status != "True":
        return condition.message or condition.reason or "it was refused"
    if is_scheduled(binding):
        return ""
    if binding.spec.suspension and binding.spec.suspension.scheduling:
        return "its scheduling is suspended"
    return f"the scheduler {binding.spec.scheduler_name} has not placed it yet"
