import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from karmada_py.api import keys
from karmada_py.workloads.fields import UnreadableObject, put
from karmada_py.workloads.template_reader import read_template
from tests.support.builders.manifests import KINDS, container, holds, obj, template, workload


@pytest.mark.parametrize(
    ("raw", "replicas", "has_requirements"),
    [
        (workload(), 1, True),
        (workload(replicas=0), 0, True),
        (workload("Job", parallelism=6, completions=4), 4, True),
        (workload("Job", completions=4), 1, True),
        (obj("Pod", spec={"containers": [container(cpu="1")]}), 1, True),
        (workload("DaemonSet"), 0, False),
        (obj("ConfigMap", data={8080: "x"}), 0, False),
    ],
)
def test_reads_the_replicas_of_built_in_kinds(raw, replicas, has_requirements):
    read = template(raw)
    assert (read.replicas, read.requirements is not None) == (replicas, has_requirements)


def test_knows_what_has_finished():
    assert template(workload("Job") | {"status": {"conditions": [holds("Failed")]}}).finished
    assert not template(workload("Job") | {"status": {"conditions": [holds("Complete", "False")]}}).finished
    assert template(obj("Pod", status={"phase": "Succeeded"})).finished


def test_knows_what_has_claims():
    assert template(workload("StatefulSet", volumeClaimTemplates=[{}])).has_pvcs
    assert template(workload(pod={"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]})).has_pvcs
    assert not template(workload(pod={"volumes": [{"emptyDir": {}}]})).has_pvcs


def test_the_digest_follows_the_user_and_nobody_else():
    digest = template(workload()).digest
    bookkeeping = {"annotations": {keys.POLICY_NAME: "p", "deployment.kubernetes.io/revision": "2"}, "generation": 3}
    assert template(workload(meta=bookkeeping) | {"status": {"replicas": 1}}).digest == digest
    edits = [{"labels": {keys.RETAIN_REPLICAS: "true"}}, {"labels": {"a": "b"}}, {"annotations": {"a": "b"}}]
    edited = [*(workload(meta=meta) for meta in edits), workload(paused=True)]
    assert len({digest, *(template(raw).digest for raw in edited)}) == 5


def test_nothing_shown_of_a_secret_depends_on_its_values():
    one, other = (template(obj("Secret", {"resourceVersion": "7"}, data={"k": v})) for v in ("aHVudGVy", "b3RoZXI="))
    assert "aHVudGVy" not in repr(one)
    assert one.revision == other.revision
    assert template(obj("Secret", {"resourceVersion": "8"})).revision != one.revision


def test_keeps_the_manifest_only_when_asked():
    raw = workload(meta={"managedFields": [{"manager": "kubectl"}]})
    assert template(raw).load() == workload()
    assert read_template(raw, KINDS).manifest is None


@pytest.mark.parametrize(
    ("raw", "field"),
    [
        (workload(replicas="3"), "spec.replicas"),
        (workload(replicas=-1), "spec.replicas"),
        (workload(meta={"name": None}), "metadata.name"),
        (workload(meta={"labels": {"version": 2}}), "metadata.labels.version"),
        (
            workload(pod={"containers": [container(cpu="lots")]}),
            "spec.template.spec.containers[0].resources.requests.cpu",
        ),
        (workload(pod={"tolerations": [{"key": 1}]}), "spec.template.spec.tolerations[0].key"),
    ],
)
def test_an_unreadable_template_names_the_field(raw, field):
    with pytest.raises(UnreadableObject, match=f"^{re.escape(field)} "):
        template(raw)


PLACES = ["metadata", "spec", "status", "spec.template", "spec.template.spec", "spec.parallelism", "status.conditions"]
PLACES += [f"metadata.{name}" for name in ("labels", "creationTimestamp", "ownerReferences", "managedFields")]
PLACES += [f"spec.template.spec.{name}" for name in ("containers", "resources", "affinity", "tolerations", "volumes")]
JUNK = st.recursive(
    st.sampled_from([None, True, -1, 2**70, 1.5, "x"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["resources", "requests", "time", "name"]), inner),
    max_leaves=4,
)


@given(st.sampled_from(PLACES), JUNK)
def test_junk_is_read_or_refused_but_never_crashes(place, junk):
    raw = workload("Job")
    put(raw, place.split("."), junk)
    try:
        named = template(raw).key.name
    except UnreadableObject as error:
        named = error.field
    assert named
