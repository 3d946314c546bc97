import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from karmada_py.api.quota import ElasticQuota, FederatedResourceQuota
from karmada_py.engine.quota.sharing import share_out
from karmada_py.engine.quota.tree import Cap, Tree
from tests.support.builders.quotas import GPU, elastic, federated


def quota(name, min=None, max=None, weight=None, resource=GPU, leaf=True, **spec):
    limits = {part: {resource: n} for part, n in {"min": min, "max": max, "weight": weight}.items() if n is not None}
    return ElasticQuota.model_validate(elastic(name, spec.pop("namespaces", [name] * leaf), **limits, **spec))


def runtimes(supply, quotas, request, used=None, resource=GPU):
    shares = share_out(Tree(quotas), resource, supply, used or {}, request)
    return {node.name: share.runtime for node, share in shares.items()}


@pytest.mark.parametrize(
    ("least", "weight", "expected"), [(15, 80, [5, 20, 35, 40]), (15, 0, [5, 20, 40, 15]), (45, 0, [5, 20, 30, 45])]
)
def test_what_is_idle_is_lent_by_weight(least, weight, expected):
    quotas = [quota("n1", 10, weight=40), quota("n2", 15, weight=60), quota("n3", 20, weight=50)]
    shared = runtimes(100, [*quotas, quota("n4", least, weight=weight)], {"n1": 5, "n2": 20, "n3": 40, "n4": 70})
    assert [shared[name] for name in sorted(shared)] == expected


@pytest.mark.parametrize(("lend", "expected"), [(False, {"a": 60, "b": 40}), (True, {"a": 96, "b": 0})])
def test_a_quota_that_does_not_lend_keeps_its_idle_guarantee(lend, expected):
    assert runtimes(100, [quota("a", 60, 96), quota("b", 40, 96, lend=lend)], {"a": 120}) == expected


@pytest.mark.parametrize(("asked", "parent", "first"), [(0, 60, 20), (40, 60, 40), (60, 80, 60)])
def test_a_parent_asks_for_what_its_children_do(asked, parent, first):
    children = [quota(name, 20, 96, lend=False, parent="p") for name in ("c1", "c2")]
    shared = runtimes(100, [quota("p", 60, 96, lend=False, leaf=False), *children], {"c1": asked})
    assert shared == {"p": parent, "c1": first, "c2": 20}


@pytest.mark.parametrize(("cpus", "expected"), [(200, [66667, 66667, 66666]), (600, [200000] * 3)])
def test_guarantees_shrink_with_the_fleet(cpus, expected):
    children = [quota(name, 100, 1000, resource="cpu", parent="p") for name in "abc"]
    quotas = [quota("p", 300, 1000, resource="cpu", leaf=False), *children]
    shared = runtimes(cpus * 1000, quotas, dict.fromkeys("abc", 200000), resource="cpu")
    assert shared == {"p": cpus * 1000, **dict(zip("abc", expected, strict=True))}


def test_what_runs_outside_the_quotas_is_not_shared_out():
    assert runtimes(10, [quota("a", 2)], {"a": 9, "other": 4}, {"other": 4}) == {"a": 6}


def test_only_max_limits_a_resource_that_no_cluster_reports():
    assert runtimes(None, [quota("a", max=5), quota("b", 1)], {"a": 9, "b": 9}) == {"a": 5, "b": 9}


def test_a_child_above_its_max_does_not_use_up_its_siblings_room_in_the_parent():
    quotas = [quota("p", max=20, leaf=False), quota("a", max=2, parent="p"), quota("b", 3, parent="p")]
    assert runtimes(100, quotas, {"a": 10, "b": 3}, {"a": 10}) == {"p": 13, "a": 2, "b": 3}


@st.composite
def forests(draw):
    """Any tree, with guarantees that need not add up, and some work in each leaf."""
    amount = st.integers(0, 60)
    parents = [draw(st.integers(-1, number - 1)) for number in range(draw(st.integers(1, 8)))]
    quotas = []
    for number, parent in enumerate(parents):
        least, more, weight = (draw(st.none() | amount) for _ in range(3))
        most = None if more is None else (least or 0) + more
        spec = {"parent": f"q{parent}" * (parent >= 0), "lend": draw(st.booleans()), "leaf": number not in parents}
        quotas.append(quota(f"q{number}", 0 if parent < 0 and least is None else least, most, weight, **spec))
    request = {name: draw(amount) for each in quotas for name in each.spec.namespaces}
    used = {name: draw(st.integers(0, asked)) for name, asked in request.items()}
    return Tree(quotas), draw(st.integers(0, 200)), used, request


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(forests())
def test_runtimes_keep_their_invariants(forest):
    tree, supply, used, request = forest
    shares = share_out(tree, GPU, supply, used, request)
    for siblings, whole in [(tree.tops, supply), *((node.children, shares[node].runtime) for node in tree.nodes)]:
        assert sum(shares[node].runtime for node in siblings) <= whole
    has_room = sum(node.min[GPU] for node in tree.tops) <= supply
    for node, share in shares.items():
        assert 0 <= share.runtime <= node.max.get(GPU, supply)
        if has_room and not node.children and not any(each.errors for each in node.path()):
            assert share.runtime >= min(share.request, node.min.get(GPU, 0))


def flaws(*quotas):
    return {node.name: [flaw.reason for flaw in node.errors] for node in Tree(quotas).nodes if node.errors}


def test_each_flaw_is_laid_at_the_door_of_the_quota_that_has_it():
    assert flaws(
        quota("good", 1, 2),
        quota("loop-1", parent="loop-2", leaf=False),
        quota("loop-2", parent="loop-1", leaf=False),
        quota("below-the-loop", parent="loop-1"),
        quota("self", parent="self"),
        quota("orphan", parent="gone"),
        quota("upside-down", 3, 2),
        quota("thief", namespaces=["good"]),
        quota("busy-parent", 1),
        quota("greedy", 2, parent="busy-parent"),
        quota("negative", max=-1),
        quota("typo", max=1, resource="cpus"),
        quota("pattern", namespaces=["team-*"]),
    ) == {
        "loop-1": ["Cycle"],
        "loop-2": ["Cycle"],
        "self": ["Cycle"],
        "orphan": ["ParentNotFound"],
        "upside-down": ["MinAboveMax"],
        "thief": ["NamespaceTaken"],
        "busy-parent": ["NotALeaf", "Overpromised"],
        "negative": ["NegativeAmount"],
        "typo": ["UnknownResource"],
        "pattern": ["InvalidNamespace"],
    }


def test_an_orphan_keeps_its_max_and_takes_no_guarantee_from_others():
    quotas = [quota("good", 8), quota("orphan", 6, 7, parent="gone")]
    assert runtimes(10, quotas, {"good": 8, "orphan": 9}) == {"good": 8, "orphan": 2}
    assert runtimes(10, quotas, {"orphan": 9}) == {"good": 0, "orphan": 7}


def test_a_very_deep_tree_is_shared_out():
    chain = [quota(f"q{n}", max=5, parent=f"q{n - 1}" * bool(n), leaf=n == 1999) for n in range(2000)]
    assert runtimes(10, chain, {"q1999": 9})["q1999"] == 5


@pytest.mark.parametrize(
    ("overall", "assigned", "message"),
    [
        ({"cpu": 3}, {"a": {"cpu": 2}, "b": {"cpu": 2}}, "staticAssignments add up to more cpu than the 3 of overall"),
        ({"cpu": 3}, {"a": {"pods": 2}}, "staticAssignments name pods, which overall does not"),
        ({"limits.cpu": 3}, {}, "limits.cpu in overall has no effect: only replicas' requests are counted"),
        ({"limits.cpu": 3}, {"a": {"limits.cpu": 3}}, ""),
    ],
)
def test_a_federated_quota_says_what_has_no_effect(overall, assigned, message):
    cap = Cap.of(FederatedResourceQuota.model_validate(federated("team", overall, **assigned)))
    assert "".join(flaw.message for flaw in cap.errors) == message
