import weakref

import orjson
import pytest
from pydantic import ValidationError

from karmada_py.api.binding import ResourceBinding, TargetCluster
from karmada_py.api.errors import describe
from karmada_py.engine.model.applied import canonical
from tests.support import builders


def parse(placement):
    return ResourceBinding.model_validate(builders.binding(placement))


def test_bindings_share_a_placement_only_if_it_is_equal():
    first, second, other = (parse(builders.only(name)).spec.placement for name in "aab")
    assert first is second
    assert (first.cluster_affinity.cluster_names, other.cluster_affinity.cluster_names) == (("a",), ("b",))


def test_a_placement_goes_with_its_last_binding():
    first, second = (parse(builders.only("passing")) for _ in range(2))
    placement = weakref.ref(first.spec.placement)
    canonical(first.spec.placement)
    del first
    assert placement() is second.spec.placement
    del second
    assert placement() is None


def test_bindings_hold_one_copy_of_what_repeats_but_no_long_text_outlives_them():
    raw = builders.binding(builders.only("a"))
    raw["metadata"]["annotations"] = {"short": "a note", "long": "x" * 2000}
    raw["spec"]["clusters"] = [{"name": "a", "replicas": 2}, {"name": "a", "replicas": 2, "newer": True}]
    first, second = (ResourceBinding.model_validate(orjson.loads(orjson.dumps(raw))) for _ in range(2))
    assert first.metadata.annotations["short"] is second.metadata.annotations["short"]
    assert first.metadata.annotations["long"] is not second.metadata.annotations["long"]
    assert first.spec.clusters[0] is second.spec.clusters[0]
    assert second.to_json()["spec"]["clusters"] == raw["spec"]["clusters"]


def test_a_mistake_in_a_shared_value_is_named_every_time():
    for _ in range(2):
        with pytest.raises(ValidationError) as raised:
            parse({"spreadConstraints": [{"minGroups": "many"}]})
        assert describe(raised.value).startswith("spec.placement.spreadConstraints[0].minGroups: ")


def test_a_changed_copy_leaves_the_fields_set_of_others_alone():
    first, second = TargetCluster(name="a"), TargetCluster(name="b")
    assert first.replace(replicas=1).model_fields_set == {"name", "replicas"}
    assert first.model_fields_set == second.model_fields_set == {"name"}
