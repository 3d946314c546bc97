from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from karmada_py.engine.delivery.moves import ObservedObject, Purge, ScaleUp, plan_move

NAMES = st.sampled_from("abcde")
PLACEMENTS = st.dictionaries(NAMES, st.integers(1, 6), min_size=1)
COPIES = st.dictionaries(
    NAMES,
    st.builds(ObservedObject, st.integers(0, 6), st.booleans(), st.none() | st.integers(0, 6), st.sampled_from(Purge)),
)


def healthy(**replicas):
    return {name: ObservedObject(count, healthy=True) for name, count in replicas.items()}


def move_to(targets, copies, *, total=None, is_decided=True):
    total = sum(targets.values()) if total is None else total
    return plan_move(targets, copies, total=total, is_decided=is_decided, is_divided=True)


def carried_out(move, copies):
    """A copy that has grown is not healthy until the test says so."""
    return {
        name: ObservedObject(
            count, name in copies and copies[name].healthy and count <= copies[name].replicas, move.grown_from.get(name)
        )
        for name, count in move.counts.items()
    }


def test_the_old_copy_stays_until_the_new_one_is_healthy():
    move = move_to({"b": 4}, healthy(a=4))
    assert (move.counts, move.held, move.waiting_for) == ({"a": 4, "b": 4}, ("a",), ("b",))
    assert move_to({"b": 4}, healthy(a=4) | {"b": ObservedObject(4, False, grown_from=0)}).counts == {"a": 4, "b": 4}
    assert move_to({"b": 4}, healthy(a=4) | {"b": ObservedObject(4, True, grown_from=0)}).counts == {"b": 4}


def test_health_at_the_smaller_count_does_not_end_a_move():
    assert move_to({"a": 1, "b": 3}, healthy(a=2, b=2)).counts == {"a": 2, "b": 3}


def test_a_sick_cluster_that_gains_nothing_holds_nothing_up():
    copies = healthy(a=2) | {"b": ObservedObject(2, True, grown_from=0), "c": ObservedObject(2, False)}
    assert move_to({"b": 2, "c": 2}, copies).counts == {"b": 2, "c": 2}


def test_the_last_working_copy_stays_although_nobody_gains():
    move = move_to({"b": 2}, healthy(a=2) | {"b": ObservedObject(2, False)})
    assert (move.held, move.waiting_for) == (("a",), ("b",))


def test_with_nowhere_to_go_a_copy_stays():
    assert move_to({}, healthy(a=4), total=4).counts == {"a": 4}
    assert move_to({"b": 2}, healthy(a=2, b=2), total=4, is_decided=False).counts == {"a": 2, "b": 2}


def test_a_move_that_never_got_healthy_can_be_taken_back_at_once():
    copies = healthy(a=4) | {"b": ObservedObject(2, False, grown_from=0)}
    assert move_to({"a": 4}, copies).counts == {"a": 4}
    assert move_to({"a": 3, "b": 1}, copies).counts == {"a": 4, "b": 1}


def test_a_copy_that_leaves_and_returns_before_it_is_healthy_is_still_waited_for():
    copies = healthy(a=2)
    for other in "bcb":
        copies = carried_out(move := move_to({"a": 1, other: 1}, copies), copies)
    assert (move.counts["a"], move.waiting_for) == (2, ("b",))


def test_a_user_can_scale_down_in_the_middle_of_a_move():
    assert move_to({"b": 1}, healthy(a=4)).counts == {"a": 1, "b": 1}


@given(PLACEMENTS, COPIES, st.booleans())
def test_every_target_gets_its_share_and_purge_modes_are_obeyed(targets, copies, is_decided):
    counts = move_to(targets, copies, is_decided=is_decided).counts

    assert all(counts[name] >= share for name, share in targets.items())
    assert counts.keys() <= {*targets, *copies}
    for name, copy in copies.items():
        if name not in targets and copy.purge is not Purge.WHEN_REPLACED:
            assert counts.get(name) == (copy.replicas if copy.purge is Purge.NEVER else None)


@given(st.integers(1, 12), st.data())
def test_through_any_series_of_moves_the_running_replicas_never_fall_below_the_total(total, data):
    placements = st.lists(NAMES, min_size=total, max_size=total).map(lambda all_: {n: all_.count(n) for n in all_})
    targets = data.draw(placements)
    copies, running = healthy(**targets), dict(targets)

    for step in data.draw(st.lists(placements | NAMES, max_size=12)):
        if isinstance(step, dict):
            targets = step
        elif step in copies:
            copies[step], running[step] = replace(copies[step], healthy=True), copies[step].replicas
        copies = carried_out(move_to(targets, copies), copies)
        running = {name: min(running.get(name, 0), copy.replicas) for name, copy in copies.items()}
        assert sum(running.values()) >= total


@given(PLACEMENTS, st.lists(PLACEMENTS | st.integers(1, 12) | NAMES, max_size=12))
@example({"b": 3, "c": 4}, [{"b": 4, "c": 2}, {"a": 2}, {"b": 3, "c": 1}])
@example({"a": 2, "b": 1, "c": 2}, [{"b": 3, "c": 3}, "c", {"c": 4}, {"a": 2, "b": 4, "c": 1}])
@example({"c": 2}, [{"c": 3}, {"a": 2, "b": 4, "c": 3}, "a", {"a": 1, "c": 3}])
def test_no_series_of_scalings_and_moves_ends_replicas_that_are_still_wanted(targets, steps):
    """A step is a placement, a count that the template has before its placement does, or a copy that gets healthy."""
    copies, running, total = healthy(**targets), dict(targets), sum(targets.values())

    for step in steps:
        if isinstance(step, dict):
            targets, total = step, sum(step.values())
        elif isinstance(step, int):
            total = step
        elif step in copies:
            copies[step], running[step] = replace(copies[step], healthy=True), copies[step].replicas
        wanted = min(sum(running.values()), total, sum(targets.values()))
        copies = carried_out(move_to(targets, copies, total=total), copies)
        running = {name: min(running.get(name, 0), copy.replicas) for name, copy in copies.items()}
        assert sum(running.values()) >= wanted


@given(PLACEMENTS, PLACEMENTS)
def test_a_move_is_steady_while_it_waits_and_ends_once_its_copies_are_healthy(before, targets):
    move = move_to(targets, healthy(**before))
    copies = carried_out(move, healthy(**before))
    assert move_to(targets, copies).counts == move.counts

    ended = move_to(targets, {name: replace(copy, healthy=True) for name, copy in copies.items()})
    assert (ended.counts, ended.held, ended.grown_from) == (targets, (), {})


def autoscaled(share, running, **more):
    return ObservedObject(share, healthy=True, autoscaled=running, **more)


def test_a_move_waits_for_the_replicas_that_really_run():
    copies = {"a": autoscaled(2, 12), "b": autoscaled(2, 8)}
    move = move_to({"b": 4}, copies)
    assert (move.scale_ups, move.held) == ({"b": ScaleUp(8, 20)}, ("a",))

    assert move_to({"b": 4}, copies | {"b": autoscaled(4, 8, grown_from=2)}).held == ("a",)
    scaled = copies | {"b": autoscaled(4, 20, grown_from=2, scale_up=ScaleUp(8, 20))}
    assert move_to({"b": 4}, scaled).counts == {"b": 4}
    assert move_to({"b": 4}, scaled | {"a": autoscaled(2, 15)}).scale_ups == {"b": ScaleUp(8, 23)}
    assert move_to({"b": 4}, {"b": scaled["b"]}).scale_ups == {}


def test_autoscaled_replicas_are_shared_among_the_clusters_that_remain_or_are_new():
    duplicated = {"a": autoscaled(4, 12), "b": autoscaled(4, 8), "c": autoscaled(4, 5)}
    assert move_to({"b": 4, "c": 4}, duplicated, total=4).scale_ups == {"b": ScaleUp(8, 14), "c": ScaleUp(5, 11)}
    assert move_to({"b": 1, "c": 3}, {"a": autoscaled(4, 12)}).scale_ups == {"b": ScaleUp(0, 3), "c": ScaleUp(0, 9)}
    assert move_to({"b": 4}, {"a": autoscaled(4, 2)}).scale_ups == {}


def test_a_scale_up_outlasts_a_direct_purge_until_the_member_has_it():
    asked = ObservedObject(4, healthy=False, scale_up=ScaleUp(0, 12), applied=False)
    assert move_to({"b": 4}, {"a": autoscaled(4, 12, purge=Purge.AT_ONCE)}).scale_ups == {"b": asked.scale_up}
    assert move_to({"b": 4}, {"b": asked}).scale_ups == {"b": asked.scale_up}
    assert move_to({"b": 4}, {"b": replace(asked, applied=True)}).scale_ups == {}


@pytest.mark.parametrize(
    ("before", "grown", "total_meanwhile", "shrunk", "counts"),
    [
        ({"a": 2}, {"a": 2, "b": 2}, 4, {"a": 1, "b": 1}, {"a": 2, "b": 1}),
        ({"a": 2}, {"a": 3, "b": 3}, 6, {"a": 1, "b": 1}, {"a": 2, "b": 1}),
        ({"a": 4, "b": 1}, {"a": 4, "b": 4}, 8, {"a": 2, "b": 3}, {"a": 4, "b": 3}),
        pytest.param({"a": 4}, {"a": 2, "b": 2}, 2, {"a": 1, "b": 1}, {"a": 2, "b": 1}, id="the template is newer"),
    ],
)
def test_replicas_that_never_ran_hold_the_others_when_the_workload_shrinks(
    before, grown, total_meanwhile, shrunk, counts
):
    copies = healthy(**before)
    for _ in range(2):
        copies = carried_out(move_to(grown, copies, total=total_meanwhile), copies)
    assert move_to(shrunk, copies).counts == counts
    assert move_to(shrunk, {name: replace(copy, healthy=True) for name, copy in copies.items()}).counts == shrunk


def test_a_first_delivery_and_a_duplicated_scale_up_record_nothing():
    assert move_to({"a": 2, "b": 2}, {}).grown_from == {}
    assert plan_move({"a": 4, "b": 4}, healthy(a=2), total=4, is_decided=True).grown_from == {}
