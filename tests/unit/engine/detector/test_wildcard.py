import pytest

from karmada_py.engine.detector import PolicyKey, match
from karmada_py.workloads.wildcard import expand
from tests.support.builders.manifests import template
from tests.support.builders.policies import LABELLED, NAMED, detect, index_of, policy, web

ANY = {"apiVersion": "*", "kind": "*"}


def thing(api_version, kind, name="web", namespace="shop", **meta):
    metadata = {"name": name, "namespace": namespace, **meta}
    return template({"apiVersion": api_version, "kind": kind, "metadata": metadata})


def owned_by(api_version, kind):
    return {"ownerReferences": [{"apiVersion": api_version, "kind": kind, "name": "web", "controller": True}]}


@pytest.mark.parametrize(
    ("selector", "subject", "is_selected"),
    [
        (ANY, web(), True),
        (ANY, thing("example.com/v1", "Widget"), True),
        (ANY, thing("v1", "ServiceAccount"), True),
        (ANY, thing("v1", "Service", "kubernetes"), True),
        (ANY, thing("v1", "Service", namespace="other"), False),
        (ANY | LABELLED, web(), True),
        (ANY | LABELLED, thing("v1", "Service"), False),
        (ANY | NAMED, thing("v1", "Service"), True),
        (ANY | NAMED, thing("v1", "Service", "api"), False),
        ({"kind": "*"}, web(), True),
        ({"kind": "*"}, thing("v1", "Service"), False),
        ({"apiVersion": "*"}, web(), True),
        ({"apiVersion": "*"}, thing("apps/v1", "DaemonSet"), False),
    ],
)
def test_what_a_wildcard_selects(selector, subject, is_selected):
    assert (detect(subject, policy(selector=selector)).binding is not None) == is_selected


@pytest.mark.parametrize(
    ("subject", "why"),
    [
        (thing("v1", "Secret", "sh.helm.release.v1.web.v3"), "it is Helm's record of a release on the host"),
        (thing("v1", "ServiceAccount", "default"), "each cluster makes its own"),
        (thing("v1", "ConfigMap", "kube-root-ca.crt"), "each cluster makes its own"),
        (thing("v1", "Service", "kubernetes", "default"), "each cluster makes its own"),
        (thing("v1", "Endpoints"), "its kind belongs to the host"),
        (thing("helm.toolkit.fluxcd.io/v2", "HelmRelease"), "its kind belongs to the host"),
        (thing("rbac.authorization.k8s.io/v1", "ClusterRole", namespace=""), "it is cluster-scoped"),
    ],
)
def test_what_belongs_to_the_host_goes_only_if_its_kind_is_named(subject, why):
    found = detect(subject, policy(selector=ANY, namespace=""))
    assert (found.binding, found.excluded) == (None, "")
    assert found.why_not == f"no policy selects it, and a wildcard leaves it on the host because {why}"
    named = {"apiVersion": subject.api_version, "kind": subject.key.kind}
    assert detect(subject, policy(selector=named, namespace="")).binding is not None


def test_what_a_selected_owner_makes_stays_on_the_host():
    secret = thing("v1", "Secret", **owned_by("cert-manager.io/v1", "Certificate"))
    secrets = policy("secrets", {"apiVersion": "v1", "kind": "Secret"})
    assert detect(secret, policy(selector=ANY)).binding is None
    assert detect(secret, secrets, policy(selector=ANY)).binding is None
    assert detect(secret, secrets, policy(selector={"kind": "*"})).binding is not None


@pytest.mark.parametrize(
    ("closer", "looser", "reason"),
    [
        ({}, ANY, "by kind, not by wildcard"),
        (ANY | LABELLED, {}, "by wildcard and labels, not by kind"),
        (LABELLED, ANY | LABELLED, "by labels, not by wildcard and labels"),
        (NAMED, ANY | NAMED, "by name, not by wildcard and name"),
    ],
)
def test_a_wildcard_ranks_just_below_the_kind_spelled_out(closer, looser, reason):
    winner = policy("z", closer)
    (loser,) = match(index_of(winner, policy("a", looser)), web()).losers
    assert loser.reason == f"{PolicyKey.of(winner)} selects it more closely ({reason})"


def test_each_covered_kind_is_watched_in_its_preferred_version():
    new, old = (("autoscaling/" + version, "HorizontalPodAutoscaler") for version in ("v2", "v1"))
    served = [(new, True), (old, True), (("v1", "Node"), False), (("v1", "Endpoints"), True)]
    assert expand([("*", "*")], served) == {new}
    assert expand([("autoscaling/v1", "*"), ("v1", "Secret")], served) == {old, ("v1", "Secret")}
    assert expand([("*", "Node")], served) == {("v1", "Node")}
