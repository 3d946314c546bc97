"""Finds the policies that might select a template, at a cost that does not grow with the number of policies."""

from collections import Counter
from collections.abc import Iterator, KeysView
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from karmada_py.api.policy import WILDCARD, Policy, ResourceSelector
from karmada_py.engine.detector.claims import PolicyKey
from karmada_py.workloads.fields import group_of
from karmada_py.workloads.template import Template, TemplateKey
from karmada_py.workloads.wildcard import covers, is_wildcard

_Counted = TypeVar("_Counted")
_Scope = tuple[str, str, str]
"""A group, a kind and a namespace, which is empty for all. Wildcard selectors have "*" for both group and kind."""
_Need = tuple[str, ...]
"""One thing without which a selector cannot match: ("name", n), ("label", k, v), ("label", k), or () for nothing."""


@dataclass(frozen=True, slots=True)
class IndexedPolicy:
    """A policy in the index, with its selectors and the time of its last edit."""

    key: PolicyKey
    policy: Policy
    selectors: tuple[ResourceSelector, ...]
    """Those that can match: none of a terminating policy, and none outside a PropagationPolicy's namespace."""
    edited: datetime | None
    """When the spec got its present form. With `edited_version`, it tells Lazy what came before the policy."""
    edited_version: str


class PolicyIndex:
    """The propagation policies, indexed by what their resource selectors name."""

    def __init__(self) -> None:
        self._policies: dict[PolicyKey, IndexedPolicy] = {}
        self._filed: dict[_Scope, dict[_Need, set[PolicyKey]]] = {}
        self._places: dict[PolicyKey, set[tuple[_Scope, _Need]]] = {}
        self._unnamed: Counter[_Scope] = Counter()
        self._kinds: Counter[tuple[str, str]] = Counter()

    def __len__(self) -> int:
        return len(self._policies)

    def __iter__(self) -> Iterator[Policy]:
        return (entry.policy for entry in self._policies.values())

    def get(self, key: PolicyKey) -> Policy | None:
        entry = self._policies.get(key)
        return entry.policy if entry else None

    def entry(self, key: PolicyKey) -> IndexedPolicy:
        return self._policies[key]

    @property
    def selected_kinds(self) -> KeysView[tuple[str, str]]:
        """Each (apiVersion, kind) that some policy selects, as the policy spells it: either may be "*"."""
        return self._kinds.keys()

    def add(self, policy: Policy, edited: datetime | None = None) -> None:
        """Adds or replaces a policy. `edited` is `last_written` of its raw form; it defaults to its creation."""
        key, meta = PolicyKey.of(policy), policy.metadata
        edit = (edited or meta.creation_timestamp, meta.resource_version)
        old = self._policies.get(key)
        if old and old.policy.metadata.uid == meta.uid and old.policy.spec == policy.spec:
            edit = (old.edited, old.edited_version)
        self.remove(key)
        entry = self._policies[key] = IndexedPolicy(key, policy, _usable_selectors(key, policy), *edit)
        places = self._places[key] = set()
        for selector in entry.selectors:
            scope = _scope(key, selector)
            shelf = self._filed.get(scope, {})
            places.update((scope, need) for need in _rarest_needs(selector, shelf))
            self._kinds[selector.api_version, selector.kind] += 1
            if not selector.name:
                self._unnamed[scope] += 1
        for scope, need in places:
            self._filed.setdefault(scope, {}).setdefault(need, set()).add(key)

    def remove(self, key: PolicyKey) -> None:
        entry = self._policies.pop(key, None)
        if entry is None:
            return
        for scope, need in self._places.pop(key):
            shelf = self._filed[scope]
            shelf[need].remove(key)
            if not shelf[need]:
                del shelf[need]
            if not shelf:
                del self._filed[scope]
        for selector in entry.selectors:
            _count_down(self._kinds, (selector.api_version, selector.kind))
            if not selector.name:
                _count_down(self._unnamed, _scope(key, selector))

    def candidates(self, template: Template) -> list[IndexedPolicy]:
        """Every policy that selects the template, and a few that may not, in no particular order."""
        needs: list[_Need] = [(), ("name", template.key.name)]
        for label, value in template.labels.items():
            needs += (("label", label, value), ("label", label))
        shelves = [self._filed[scope] for scope in _scopes(template.key) if scope in self._filed]
        shelves += self._wildcard_shelves(template.key.namespace)
        found = {key for shelf in shelves for need in needs for key in shelf.get(need, ())}
        return [self._policies[key] for key in found]

    def may_select(self, key: TemplateKey, api_version: str) -> bool:
        """Whether some policy selects this object, or would if it had the right labels."""
        if any(scope in self._unnamed or ("name", key.name) in self._filed.get(scope, ()) for scope in _scopes(key)):
            return True
        return any(
            each.name in ("", key.name)
            and covers((each.api_version, each.kind), (api_version, key.kind), is_namespaced=bool(key.namespace))
            for each in self.wildcards(key.namespace)
        )

    def wildcards(self, namespace: str) -> Iterator[ResourceSelector]:
        """The wildcard selectors that reach into a namespace."""
        for key in {key for shelf in self._wildcard_shelves(namespace) for filed in shelf.values() for key in filed}:
            for selector in self._policies[key].selectors:
                if is_wildcard((selector.api_version, selector.kind)) and selector.namespace in ("", namespace):
                    yield selector

    def _wildcard_shelves(self, namespace: str) -> list[dict[_Need, set[PolicyKey]]]:
        scopes = {(WILDCARD, WILDCARD, namespace), (WILDCARD, WILDCARD, "")}
        return [self._filed[scope] for scope in scopes if scope in self._filed]


def _usable_selectors(key: PolicyKey, policy: Policy) -> tuple[ResourceSelector, ...]:
    if policy.metadata.deletion_timestamp or (key.namespaced and not key.namespace):
        return ()
    selectors = policy.spec.resource_selectors
    return tuple(each for each in selectors if not key.namespaced or each.namespace in ("", key.namespace))


def _scope(key: PolicyKey, selector: ResourceSelector) -> _Scope:
    namespace = key.namespace or selector.namespace
    if is_wildcard((selector.api_version, selector.kind)):
        return WILDCARD, WILDCARD, namespace
    return group_of(selector.api_version), selector.kind, namespace


def _scopes(key: TemplateKey) -> set[_Scope]:
    return {(key.group, key.kind, key.namespace), (key.group, key.kind, "")}


def _rarest_needs(selector: ResourceSelector, shelf: dict[_Need, set[PolicyKey]]) -> list[_Need]:
    """Where to file a selector: a template that it matches meets at least one of these.

    Of its tests, take the one that the fewest policies are filed under, or a label that all share would index nothing.
    """
    if selector.name:
        return [("name", selector.name)]
    choices: list[list[_Need]] = []
    if labels := selector.label_selector:
        choices += ([("label", label, value)] for label, value in labels.match_labels.items())
        for test in labels.match_expressions:
            if test.operator == "In":
                choices.append([("label", test.key, value) for value in test.values])
            elif test.operator == "Exists":
                choices.append([("label", test.key)])
    return min(choices, key=lambda needs: sum(len(shelf.get(need, ())) for need in needs), default=[()])


def _count_down(counter: Counter[_Counted], key: _Counted) -> None:
    counter[key] -= 1
    if not counter[key]:
        del counter[key]
