from datetime import datetime

import pytest

from karmada_py.engine.detector import Detector, PolicyIndex, build_binding, claim_of, release
from tests.support.builders.policies import NAMED, detect, policy, target, web


def at(second):
    return f"2030-01-01T00:00:{second:02}Z"


def lazy(name="p", created=10, version="100", **spec):
    meta = {"creationTimestamp": at(created), "resourceVersion": version}
    return policy(name, meta=meta, activationPreference="Lazy", **spec)


def older(replicas=2, written=5, **meta):
    writes = [{"manager": "kubectl", "time": at(written)}, {"subresource": "status", "time": at(59)}]
    return web(replicas, creationTimestamp=at(0), managedFields=writes, **meta)


def test_an_older_template_waits_across_restarts_until_its_user_changes_it():
    first = detect(older(), lazy())
    assert first.binding is None
    marks = first.template_annotations
    marked = detect(older(written=11, annotations=marks), lazy(), policy("better", NAMED))
    assert (marked.binding, marked.template_annotations) == (None, {})
    assert "is Lazy" in marked.why_not
    assert detect(older(3, written=12, annotations=marks), lazy()).binding.spec.replicas == 3


def test_a_change_from_before_the_policy_does_not_count():
    marks = detect(older(), lazy()).template_annotations
    assert detect(older(3, written=12, annotations=marks), lazy("later", created=20)).binding is None


@pytest.mark.parametrize(
    ("subject", "activates"),
    [
        (web(creationTimestamp=at(11)), True),
        (older(written=11), True),
        (web(creationTimestamp=at(10), resourceVersion="101"), True),
        (web(creationTimestamp=at(10), resourceVersion="99"), False),
        (web(), True),
    ],
    ids=["created later", "edited later", "same second, later", "same second, earlier", "from a file"],
)
def test_a_template_written_after_the_policy_activates_at_once(subject, activates):
    assert (detect(subject, lazy()).binding is not None) == activates


def test_a_policy_is_as_old_as_its_last_edit_and_its_status_does_not_count():
    policies = PolicyIndex()
    policies.add(lazy(), datetime.fromisoformat(at(20)))
    policies.add(lazy(version="200"), datetime.fromisoformat(at(30)))
    assert Detector(policies).detect(older(written=15)).binding is None
    assert Detector(policies).detect(older(written=25)).binding


def test_an_edit_of_the_policy_waits_for_an_edit_of_the_template():
    existing = build_binding(older(), lazy(), None)
    assert detect(older(), lazy(), existing=existing).why_not == ""
    held = detect(older(resourceVersion="8"), lazy(to="b"), existing=existing)
    assert (held.binding, held.template_annotations) == (existing, {})
    assert "is Lazy" in held.why_not
    assert target(detect(older(3), lazy(to="b"), existing=existing).binding) == "b"


def test_a_lazy_successor_takes_the_claim_but_not_yet_the_placement():
    binding = detect(older(), lazy("new", to="b"), existing=build_binding(older(), policy("old"), None)).binding
    assert (claim_of(binding).name, target(binding)) == ("new", "a")


def test_an_edit_made_while_unclaimed_does_not_activate_a_later_policy():
    released = release(build_binding(older(), policy("old"), None))
    found = detect(older(3), lazy(to="b"), existing=released)
    assert found.binding == released
    assert found.template_annotations
