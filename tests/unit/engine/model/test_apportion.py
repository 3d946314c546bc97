from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from karmada_py.engine.assignment.ties import reverses_names
from karmada_py.engine.model.apportion import apportion, apportion_within


def seat_by_seat(seats, weights, limits):
    shares = [0] * len(weights)
    for _ in range(seats):
        open_ = [n for n in range(len(weights)) if shares[n] < limits[n]]
        shares[min(open_, key=lambda n: (-Fraction(weights[n], 2 * shares[n] + 1), shares[n], n))] += 1
    return shares


@pytest.mark.parametrize(
    ("seats", "weights", "shares"),
    [(9, [1, 3], [2, 7]), (2, [1, 3], [1, 1]), (7, [2, 1, 1], [3, 2, 2]), (3, [1, 1], [2, 1])],
)
def test_known_divisions(seats, weights, shares):
    assert apportion(seats, weights) == shares


@given(
    st.integers(0, 60),
    st.lists(st.tuples(st.integers(1, 9) | st.integers(1, 2**63), st.integers(0, 30)), min_size=1, max_size=7),
)
def test_the_short_cut_equals_giving_out_seats_one_by_one(seats, parties):
    weights, limits = map(list, zip(*parties, strict=True))
    assert apportion(seats, weights) == seat_by_seat(seats, weights, [seats] * len(weights))
    seats = min(seats, sum(limits))
    assert apportion_within(seats, weights, limits) == seat_by_seat(seats, weights, limits)


def test_two_billion_replicas_are_divided_exactly():
    assert apportion(2**31 - 1, [1, 2**62, 2**62 + 1]) == [0, 2**30 - 1, 2**30]


@given(st.text(min_size=1))
def test_names_are_reversed_when_the_fnv_hash_of_the_uid_is_odd(uid):
    value = 0x811C9DC5
    for byte in uid.encode():
        value = (value ^ byte) * 0x01000193 % 2**32
    assert reverses_names(uid) == bool(value % 2)
