from datetime import UTC, datetime, timedelta

import pytest

from karmada_py.api.cluster import Cluster
from karmada_py.api.keys import TAINT_NOT_READY, TAINT_UNREACHABLE
from karmada_py.controllers.cluster.taints import wanted_taints

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def cluster(ready, *taints):
    conditions = [{"type": "Ready", "status": ready}] if ready else []
    spec = {"taints": [{"key": key, "effect": effect} for key, effect in taints]}
    return Cluster.model_validate({"spec": spec, "status": {"conditions": conditions}})


@pytest.mark.parametrize("before", [[], [TAINT_NOT_READY], [TAINT_UNREACHABLE], [TAINT_NOT_READY, TAINT_UNREACHABLE]])
@pytest.mark.parametrize(
    ("ready", "after"),
    [("True", []), ("False", [TAINT_NOT_READY]), (None, [TAINT_NOT_READY]), ("Unknown", [TAINT_UNREACHABLE])],
)
def test_taints_follow_the_ready_condition(before, ready, after):
    given = cluster(ready, ("theirs", "NoSchedule"), *((key, "NoSchedule") for key in before))
    assert [taint.key for taint in wanted_taints(given, NOW)] == ["theirs", *after]


def test_a_no_execute_taint_is_kept_and_dated_once():
    given = cluster("True", (TAINT_NOT_READY, "NoExecute"))
    dated = wanted_taints(given, NOW)
    assert [(taint.key, taint.time_added) for taint in dated] == [(TAINT_NOT_READY, NOW)]
    assert wanted_taints(given.replace(spec=given.spec.replace(taints=dated)), NOW + timedelta(hours=1)) == dated
