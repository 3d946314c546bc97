from karmada_py.controllers.cluster.enablements import completeness, enablements
from karmada_py.kube.discovery import Catalog, Served
from karmada_py.kube.errors import KubeError
from karmada_py.kube.resource import Resource


def catalog(*api_versions, failed=()):
    served = (Served(Resource(each, "Thing", "things", True), frozenset(), frozenset()) for each in api_versions)
    return Catalog(tuple(served), dict.fromkeys(failed, KubeError("down")))


KNOWN = enablements(catalog("v1", "metrics/v1", "removed/v1"), ())


def test_an_api_that_did_not_answer_stays_and_one_that_is_gone_goes():
    now = catalog("v1", "added/v1", failed=["metrics/v1"])
    assert [entry.group_version for entry in enablements(now, KNOWN)] == ["added/v1", "metrics/v1", "v1"]
    assert completeness(now).reason == "Partial"


def test_failed_discovery_never_blanks_the_list():
    assert enablements(catalog(), KNOWN) == KNOWN
    assert completeness(catalog()).reason == "Empty"
