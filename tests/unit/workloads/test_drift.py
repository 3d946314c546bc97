import pytest

from karmada_py.workloads.drift import covers, fields_digest, fingerprint, without_nulls
from tests.support.builders.manifests import obj


@pytest.mark.parametrize(
    ("live", "stated", "expected"),
    [
        ({"a": 1, "defaulted": 2}, {"a": 1}, True),
        ({}, {"empty": {"inner": {}}, "off": False}, True),
        ({"items": [{"a": 1, "b": 2}]}, {"items": [{"a": 1}]}, True),
        ({"a": 2}, {"a": 1}, False),
        ({"a": 1}, {"a": 0}, False),
        ({}, {"a": {"b": 1}}, False),
        ({"items": [1, 2]}, {"items": [1]}, False),
    ],
)
def test_an_object_covers_a_manifest_if_it_has_every_stated_value(live, stated, expected):
    assert covers(live, stated) is expected


def test_the_digest_tells_of_fields_and_not_of_values():
    assert fields_digest({"data": {"key": "one"}}) == fields_digest({"data": {"key": "two"}})
    assert fields_digest({"data": {"key": "one"}}) != fields_digest({"data": {}})


def test_the_fingerprint_ignores_the_status_and_other_peoples_marks():
    manifest = obj("Service", {"labels": {"ours": "1"}}, spec={"type": "ClusterIP"})
    busy = obj("Service", {"labels": {"ours": "1", "theirs": "2"}}, spec={"type": "ClusterIP"}, status={"any": 1})

    assert fingerprint(manifest, busy) == fingerprint(manifest, manifest)
    assert fingerprint(manifest, busy | {"spec": {}}) != fingerprint(manifest, manifest)
    assert fingerprint(manifest, busy | {"metadata": {}}) != fingerprint(manifest, manifest)


def test_null_fields_are_dropped_at_any_depth():
    assert without_nulls({"a": None, "b": [{"c": None, "d": 0}]}) == {"b": [{"d": 0}]}
