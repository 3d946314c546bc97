"""A template that is created again while the copies of the deleted one are still on their members."""

from unittest.mock import Mock

import pytest

from karmada_py.controllers.placement.recovery import PlacementRecovery
from karmada_py.engine.delivery.planning import DesiredWork, Removal
from karmada_py.engine.delivery.rendering import retired
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.delivery.work_state import Retirement
from karmada_py.engine.model.request import targets_of
from tests.support.builders.manifests import workload
from tests.support.builders.works import binding, delivered

WEB = workload(replicas=5)


@pytest.mark.parametrize(
    ("reason", "is_ready", "placed"),
    [
        (Retirement.TEMPLATE_DELETED, True, {"b": 3}),
        (Retirement.TEMPLATE_DELETED, False, {}),
        (Retirement.MOVED, True, {}),
    ],
)
def test_its_binding_starts_from_the_copies_that_delivery_will_keep(reason, is_ready, placed):
    work = retired(delivered(WEB, "b", DesiredWork(3)).work, Removal(reason, preserves=False))
    works = Mock(of_template=lambda _: {"b": TrackedWork.parse(work.to_json())})
    templates = Mock(versions=lambda _: (), get=lambda *_: None)
    recovery = PlacementRecovery(Mock(), templates, works, Mock(is_ready=lambda _: is_ready))
    new = binding(WEB, {}, replicas=5)

    recovered = recovery.recover(new.replace(status=new.status.replace(conditions=())))

    assert targets_of(recovered) == placed
