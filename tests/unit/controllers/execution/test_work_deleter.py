from unittest.mock import AsyncMock, Mock

import pytest

from karmada_py.controllers.execution.work_deleter import WorkDeleter
from karmada_py.engine.delivery.planning import DesiredWork, Removal
from karmada_py.engine.delivery.rendering import retired
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.delivery.work_state import Retirement
from tests.support.builders.manifests import obj
from tests.support.builders.works import delivered, destination

CONFIG_MAP = delivered(
    obj("ConfigMap", {"name": "web", "namespace": "shop"}), "a", DesiredWork(is_dependency_only=True)
)


@pytest.mark.parametrize(
    ("reason", "user", "stays"),
    [
        (Retirement.MOVED, "is there", True),
        (Retirement.MOVED, "comes just before the deletion", True),
        (Retirement.MOVED, "is retired", False),
        (Retirement.TEMPLATE_DELETED, "is there", False),
    ],
)
async def test_a_dependency_is_not_moved_off_a_cluster_on_which_a_work_needs_it(reason, user, stays):
    tracked = TrackedWork.of(retired(CONFIG_MAP.work, Removal(reason, preserves=False)))
    users = [Mock(is_retired=user == "is retired")] if user.startswith("is") else []
    works = Mock(get=lambda _: tracked, needing_on=lambda *_: users, delete=AsyncMock())

    async def remove_all(_, may_go):
        users[:] = users or [Mock(is_retired=False)]
        return await may_go()

    deleter = WorkDeleter(Mock(), works, Mock(allows_deleting=AsyncMock(return_value=True)))
    is_tried_again = await deleter.end(tracked, destination("a"), Mock(remove_all=remove_all))

    assert (is_tried_again, works.delete.await_count) == (stays, 0 if stays else 1)
