import pytest

from karmada_py.kube.tasks import CrashLoop, RestartLimit


def test_only_crashes_in_a_row_count():
    limit = RestartLimit("the task")
    for ran_for in [0] * 6 + [60] + [0] * 5:
        limit.count(ValueError(), ran_for)
    with pytest.raises(CrashLoop, match="the task has crashed 7 times in a row: KeyError"):
        limit.count(KeyError(), 0)
