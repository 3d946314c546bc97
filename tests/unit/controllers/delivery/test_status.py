"""What the Works of a template add up to on its binding."""

import pytest

from karmada_py.controllers.delivery.planning import Share
from karmada_py.controllers.delivery.status import works_of
from tests.unit.controllers.delivery.test_planning import binding, delivered
from tests.unit.workloads.builders import workload


@pytest.mark.parametrize(
    ("template_uid", "bound_uid", "heard"),
    [("new", "new", ["b"]), ("new", "old", []), ("new", "", ["b"]), ("", "old", ["a"]), ("", "", ["a", "b"])],
)
def test_only_the_works_of_this_very_template_speak_for_it(template_uid, bound_uid, heard):
    old, new = (workload("Job", {"uid": uid}) for uid in ("old", "new"))
    works = {"a": delivered(old, "a", Share(1)), "b": delivered(new, "b", Share(1))}
    bound = binding(new, {"a": 1, "b": 1})
    bound = bound.replace(spec=bound.spec.replace(resource=bound.spec.resource.replace(uid=bound_uid)))

    assert list(works_of(template_uid, bound, works)) == heard
