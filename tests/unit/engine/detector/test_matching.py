import pytest
from hypothesis import given
from hypothesis import strategies as st

from karmada_py.engine.detector import PolicyKey, match
from karmada_py.workloads.selection import specificity
from tests.support.builders.policies import LABELLED, NAMED, index_of, policy, web

ALWAYS = {"selector": NAMED, "preemption": "Always"}


@pytest.mark.parametrize(
    ("winner", "loser", "reason"),
    [
        (policy("z"), policy("a", NAMED, namespace="", priority=9), "goes before any ClusterPropagationPolicy"),
        (policy("z", priority=1), policy("a", NAMED), "has a higher priority (1 against 0)"),
        (policy("z", NAMED), policy("a", LABELLED), "selects it more closely (by name, not by labels)"),
        (policy("z", {"labelSelector": {}}), policy("a"), "selects it more closely (by labels, not by kind)"),
        (policy("a"), policy("z"), "is an equal match whose name sorts first"),
    ],
)
def test_precedence_says_why_the_loser_lost(winner, loser, reason):
    found = match(index_of(loser, winner), web())
    assert found.winner is winner
    assert found.losers == ((PolicyKey.of(loser), f"{PolicyKey.of(winner)} {reason}"),)


@pytest.mark.parametrize(
    ("holder", "challenger", "preempts"),
    [
        (policy("old"), policy("new", NAMED, priority=1), False),
        (policy("old"), policy("new", **ALWAYS), False),
        (policy("old"), policy("new", **ALWAYS, priority=1), True),
        (policy("old", namespace="", priority=9), policy("new", **ALWAYS), True),
        (policy("old"), policy("new", **ALWAYS, namespace="", priority=9), False),
    ],
)
def test_only_a_stronger_preemptor_takes_a_held_template(holder, challenger, preempts):
    claim = PolicyKey.of(holder)
    found = match(index_of(holder, challenger), web(), claim)
    assert (found.winner, found.preempted) == ((challenger, claim) if preempts else (holder, None))


@pytest.mark.parametrize(
    "lapsed",
    [
        policy("another", {"name": "db"}),
        policy("old", {"name": "db"}),
        policy("old", {"apiVersion": "apps/v1beta2"}),
        policy("old", meta={"deletionTimestamp": "2030-01-01T00:00:00Z"}),
    ],
)
def test_a_lapsed_claim_is_released_and_the_template_matched_again(lapsed):
    claim, next_best = PolicyKey.of(policy("old")), policy("z")
    found = match(index_of(lapsed, next_best), web(), claim)
    assert (found.winner, found.released, found.losers) == (next_best, claim, ())


def test_a_namespaced_policy_never_selects_outside_its_namespace():
    index = index_of(policy(namespace="other"), policy("reaching", {"namespace": "shop"}, namespace="other"))
    assert match(index, web()).winner is None
    assert match(index, web(namespace="")).winner is None


def test_looks_at_a_few_of_many_policies_though_they_share_a_label():
    selectors = [{"labelSelector": {"matchLabels": {"team": "x", "app": f"a{n}"}}} for n in range(300)]
    selectors += [{"name": f"a{n}"} for n in range(300)]
    index = index_of(*(policy(f"p{n}", selector) for n, selector in enumerate(selectors)))
    assert len(index.candidates(web(name="a7", labels={"team": "x", "app": "a7"}))) <= 3


KEYS, VALUES = st.sampled_from("ab"), st.sampled_from("xy")
LABELS = st.dictionaries(KEYS, VALUES)
TESTS = st.fixed_dictionaries(
    {"key": KEYS, "operator": st.sampled_from(["In", "NotIn", "Exists", "DoesNotExist"]), "values": st.lists(VALUES)}
)
BY_LABELS = st.fixed_dictionaries({"matchLabels": LABELS, "matchExpressions": st.lists(TESTS, max_size=2)})
POLICIES = st.builds(
    policy,
    st.sampled_from("pqrs"),
    st.fixed_dictionaries({}, optional={"name": st.sampled_from(["web", "db"]), "labelSelector": BY_LABELS}),
    namespace=st.sampled_from(["shop", ""]),
    priority=st.integers(0, 2),
    preemption=st.sampled_from(["Always", "Never"]),
)


@given(st.lists(POLICIES, min_size=1, max_size=8), LABELS)
def test_the_index_agrees_with_a_scan_whatever_its_history(history, labels):
    index, subject, claim = index_of(*history), web(labels=labels), PolicyKey.of(history[0])
    current = {PolicyKey.of(each): each for each in history}
    found = match(index, subject, claim)
    assert found == match(index_of(*reversed(current.values())), subject, claim)
    contenders = {loser.policy for loser in found.losers}
    if found.winner:
        contenders.add(PolicyKey.of(found.winner))
        assert match(index, subject, PolicyKey.of(found.winner)).winner is found.winner
    assert contenders == {key for key, each in current.items() if specificity(each.spec.resource_selectors, subject)}
    assert set(index.selected_kinds) == {("apps/v1", "Deployment")}
    for key in current:
        index.remove(key)
    assert (set(index.selected_kinds), index.candidates(subject)) == (set(), [])
    assert not index.may_select(subject.key, subject.api_version)
