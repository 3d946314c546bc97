import pytest

from karmada_py.api import keys
from karmada_py.api.config import DetectorSettings
from karmada_py.engine.detector import Exclusions
from tests.support.builders.manifests import obj, template
from tests.support.builders.policies import detect, policy, web

CACHES = {"apiVersion": "example.io/v1", "kind": "Cache"}


def owned_by(kind):
    return {"ownerReferences": [{**kind, "name": "parent", "controller": True}]}


@pytest.mark.parametrize(
    ("meta", "why"),
    [
        ({"namespace": "kube-system"}, "matches kube-.*"),
        ({"namespace": "karmada-es-a"}, "reserved"),
        ({"labels": {keys.CLAIMED_BY: "other"}}, "gives it to other"),
        (owned_by({"apiVersion": "batch/v1", "kind": "CronJob"}), "made by CronJob parent"),
    ],
)
def test_says_why_a_template_is_never_propagated(meta, why):
    found = detect(web(**meta), policy(namespace=""))
    assert found.binding is None
    assert why in found.why_not


def test_a_skipped_namespace_is_itself_skipped():
    assert Exclusions().reason(template(obj("Namespace", {"name": "kube-system", "namespace": ""})))


def test_a_namespace_pattern_must_match_the_whole_name():
    assert detect(web(namespace="my-kube-apps"), policy(namespace="")).binding


def test_what_a_custom_controller_made_goes_only_if_its_owner_cannot():
    child = web(**owned_by(CACHES))
    assert detect(child, policy(), policy("caches", CACHES | {"name": "another"})).binding
    assert "made by Cache parent" in detect(child, policy(), policy("caches", CACHES)).why_not


def test_skips_apis_by_group_version_or_kind():
    exclusions = Exclusions(DetectorSettings(skipped_apis="a.io; b.io/v1;c.io/v1beta1/One, Two;v1/Secret;"))
    skipped = ["a.io/v9 Any", "b.io/v1 Any", "c.io/v1beta1 Two", "v1 Secret", "v1 Event", "work.karmada.io/v1 Work"]
    others = ["b.io/v2 Any", "c.io/v1beta1 Three", "v1 ConfigMap"]
    assert [api for api in skipped + others if exclusions.kind_reason(*api.split())] == skipped


@pytest.mark.parametrize("entry", ["apps/Deployment", "Secret", "apps/v1/deployments", "apps,batch", "apps/"])
def test_a_bad_api_entry_is_named(entry):
    with pytest.raises(ValueError, match=f"cannot read '{entry}'"):
        Exclusions(DetectorSettings(skipped_apis=f"batch;{entry}"))


def test_a_bad_namespace_pattern_is_named():
    with pytest.raises(ValueError, match=r"'\*-dev' is no regular expression"):
        Exclusions(DetectorSettings(skipped_namespaces=("*-dev",)))
