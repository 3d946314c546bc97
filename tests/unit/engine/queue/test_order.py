from datetime import timedelta

from karmada_py.engine.queue.order import queue_key
from tests.support.scheduling import NOW


def test_priority_goes_before_age_and_routine_checks_come_last_within_a_priority():
    earlier = NOW - timedelta(seconds=1)
    keys = [
        queue_key(5, NOW, is_routine=True),
        queue_key(0, earlier),
        queue_key(0, NOW),
        queue_key(0, earlier, is_routine=True),
        queue_key(-1, earlier),
    ]
    assert sorted(set(keys)) == keys


def test_a_template_that_is_not_created_yet_is_the_newest():
    assert queue_key(0, NOW) < queue_key(0, None)
