"""Leaving Karmada: the copies that it delivered become ours, without being made again."""

from karmada_py.api import keys
from karmada_py.workloads.fields import with_metadata
from karmada_py.workloads.management import as_managed
from tests.support.builders import DUPLICATED, deployment, policy
from tests.support.harness import QUICK_PROBES, eventually, join, ref


def test_a_field_taken_out_of_the_template_leaves_a_copy_that_karmada_made(
    plane, namespace, take_members, start_operator
):
    [member] = take_members(1)
    template = deployment(namespace, replicas=0)
    template["spec"]["template"]["spec"]["nodeSelector"] = {"disk": "ssd", "pool": "old"}
    copy = with_metadata(template, {}, {keys.MANAGED_ANNOTATIONS: keys.MANAGED_ANNOTATIONS})
    member.create(ref("v1", "Namespace", namespace))
    delivered = member.create(as_managed(copy, f"karmada-es-{member.name}", "app"))
    start_operator(config={"members": QUICK_PROBES})
    join(plane, member)
    plane.create_all([policy(namespace, DUPLICATED), template])
    eventually(lambda: "karmada-py" in [each["manager"] for each in member.get(copy)["metadata"]["managedFields"]])
    eventually(lambda: "sandbox" not in [each["manager"] for each in member.get(copy)["metadata"]["managedFields"]])
    adopted = member.get(copy)
    assert (adopted["metadata"]["uid"], adopted["spec"]) == (delivered["metadata"]["uid"], delivered["spec"])

    plane.patch(template, {"spec": {"template": {"spec": {"nodeSelector": None}}}})

    eventually(lambda: "nodeSelector" not in member.get(copy)["spec"]["template"]["spec"])
