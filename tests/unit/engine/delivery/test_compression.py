import pytest

from karmada_py.engine.delivery.compression import compressed, expanded
from karmada_py.workloads.fields import UnreadableObject
from tests.support.builders.manifests import obj

PAGE = obj("ConfigMap", data={"page": "<&>" * 100_000})


def test_only_what_would_not_fit_is_compressed():
    plain = obj("ConfigMap", data={"page": "abc" * 300_000})

    assert compressed(plain) is plain
    assert compressed(PAGE)["kind"] == "CompressedManifest"
    assert expanded(compressed(PAGE)) == PAGE


@pytest.mark.parametrize("data", [None, "", "not base64", "eA=="])
def test_a_damaged_manifest_makes_its_work_unreadable(data):
    with pytest.raises(UnreadableObject, match="CompressedManifest that cannot be read"):
        expanded(compressed(PAGE) | {"data": data})
