"""Which namespaces are copied to the members, and the Work that copies one."""

import pytest

from karmada_py.api import keys
from karmada_py.api.cluster import Cluster
from karmada_py.engine.delivery.destination import Destination
from karmada_py.engine.delivery.namespaces import copy_work, is_copied, is_copy
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.detector.exclusions import Exclusions
from karmada_py.workloads.names import work_name
from tests.support.builders import cluster
from tests.support.builders.manifests import template
from tests.support.builders.works import NOW, destination


def namespace(name="shop", **metadata):
    return template({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, **metadata}})


SHOP = namespace(labels={"team": "a", keys.TEMPLATES_ONLY: "true"})
NAME = work_name(SHOP.key)


@pytest.mark.parametrize(
    "left_out",
    [
        *map(namespace, ("default", "kube-system", "karmada-system", "karmada-cluster", "karmada-es-a")),
        namespace(labels={keys.SKIP_AUTO_PROPAGATION: "True"}),
        namespace(deletionTimestamp=NOW.isoformat()),
    ],
)
def test_some_namespaces_are_not_copied(left_out):
    assert (is_copied(SHOP, Exclusions()), is_copied(left_out, Exclusions())) == (True, False)


def test_a_pull_members_agent_is_told_which_labels_to_manage_and_to_preserve_the_namespace():
    pulls = Destination.of(Cluster.model_validate(cluster("a", syncMode="Pull")))
    work = copy_work(SHOP, (), pulls, None, NAME, NOW)
    metadata = work.spec.workload.manifests[0]["metadata"]
    assert metadata["annotations"][keys.MANAGED_LABELS] == "karmada.io/managed,team"
    assert work.spec.preserve_resources_on_deletion
    assert copy_work(SHOP, (), pulls, TrackedWork.parse(work.to_json()).work, NAME, NOW) == work


def test_a_copy_that_karmada_made_is_taken_over_and_no_longer_goes_with_its_namespace():
    owner = {"apiVersion": "v1", "kind": "Namespace", "name": "shop", "uid": "1"}
    metadata = {"name": NAME, "namespace": "karmada-es-a", "finalizers": [keys.WORK_FINALIZER]}
    spec = {"workload": {"manifests": [SHOP.load()]}}
    by_hand = TrackedWork.parse({"metadata": metadata, "spec": spec})
    karmadas = TrackedWork.parse({"metadata": metadata | {"ownerReferences": [owner]}, "spec": spec})
    assert not is_copy(by_hand, or_karmadas=True)
    assert (is_copy(karmadas), is_copy(karmadas, or_karmadas=True)) == (False, True)

    work = copy_work(SHOP, (), destination("a"), karmadas.work, NAME, NOW)

    assert (work.metadata.owner_references, work.metadata.finalizers) == ((), ())
    assert is_copy(TrackedWork.parse(work.to_json()))
