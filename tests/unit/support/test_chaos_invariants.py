"""The rules that the fault tests rely on can fail."""

from dataclasses import replace

import pytest

from tests.support.chaos.invariants import Placed, detours, misplaced, needless_changes
from tests.support.chaos.journal import Copy, History
from tests.support.chaos.workloads import Strategy, Workload

FOUR = Workload("default", "app", Strategy.DYNAMIC, ("a", "b"), replicas=4)


@pytest.mark.parametrize(
    ("strategy", "right", "wrong"),
    [
        (Strategy.DYNAMIC, {"a": 3, "b": 1}, {"a": 4, "b": 4}),
        (Strategy.AGGREGATED, {"a": 4}, {"a": 4, "c": 1}),
        (Strategy.DUPLICATED, {"a": 4, "b": 4}, {"a": 4}),
        (Strategy.EVEN, {"a": 2, "b": 2}, {"a": 3, "b": 1}),
        (Strategy.IN_ORDER, {"b": 4}, {"a": 2, "b": 2}),
    ],
)
def test_shares_must_fit_the_policy(strategy, right, wrong):
    workload = replace(FOUR, strategy=strategy)
    assert [len(list(misplaced(Placed(workload, shares)))) for shares in (right, wrong)] == [0, 1]


@pytest.mark.parametrize(
    ("states", "problems"),
    [
        ([None, Copy("x", 1, 1), Copy("x", 3, 2)], []),
        ([Copy("x", 2, 1), Copy("x", 5, 1), Copy("x", 2, 1)], ["its replicas on a went [2, 5, 2]"]),
        ([None, Copy("x", 2, 1), None], ["its replicas on a went [0, 2, 0]"]),
        ([Copy("x", 2, 1), Copy("x", 2, 2), Copy("x", 2, 1)], ["its releases on a went [1, 2, 1]"]),
    ],
)
def test_a_copy_never_turns_back(states, problems):
    assert list(detours(History({"a": states}))) == problems


@pytest.mark.parametrize(
    ("edit", "shares", "totals", "problems"),
    [
        ({}, {"a": 3, "b": 1}, [], 0),
        ({}, {"a": 2, "b": 2}, [], 1),
        ({"replicas": 6}, {"a": 3, "b": 3}, [], 0),
        ({"replicas": 6}, {"a": 2, "b": 4}, [], 1),
        ({"clusters": ("b",)}, {"b": 4}, [4], 0),
        ({"clusters": ("b",)}, {"b": 4}, [1], 1),
    ],
)
def test_an_edit_starts_only_what_it_must_and_stops_nothing_early(edit, shares, totals, problems):
    old, new = Placed(FOUR, {"a": 3, "b": 1}), Placed(replace(FOUR, **edit), shares)
    assert len(list(needless_changes(old, new, History(totals=totals)))) == problems
