"""A host that one module hands on to the next carries nothing over."""

from tests.support.builders import DUPLICATED, policy, widget_crd
from tests.support.harness import eventually, ref

SYSTEM = ref("v1", "Namespace", "karmada-system")


def test_what_was_created_changed_or_deleted_is_undone(hosts):
    held = policy("team", DUPLICATED)
    held["metadata"]["finalizers"] = ["example.com/hold"]
    role = ref("rbac.authorization.k8s.io/v1", "ClusterRole", "cluster-admin")
    with hosts.lend() as first:
        before = first.get(SYSTEM)["metadata"]["labels"]
        first.install_crds([crd := widget_crd("example.com", "Widget", scale=False)])
        created = [crd, first.create(ref("v1", "Namespace", "team")), first.create(held)]
        first.patch(SYSTEM, {"metadata": {"labels": {"changed": "true"}}})
        first.delete(role)

    with hosts.lend() as second:
        assert second is first
        assert [second.find(each) for each in created] == [None] * 3
        assert second.get(SYSTEM)["metadata"]["labels"] == before
        assert second.find(role)
        eventually(lambda: "example.com" not in second.text("/apis"))
