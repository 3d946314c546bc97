from karmada_py.workloads.repeated_keys import with_repeats, without_repeats
from karmada_py.workloads.takeover import authors, co_authors, sparing_patch, transferring_patch
from tests.support.builders.manifests import obj, workload

IMAGE = {"f:spec": {"f:template": {"f:spec": {"f:containers": {'k:{"name":"app"}': {"f:image": {}}}}}}}
SIDECAR = {"f:spec": {"f:template": {"f:spec": {"f:containers": {'k:{"name":"proxy"}': {".": {}, "f:image": {}}}}}}}
LABEL = {"f:metadata": {"f:labels": {"f:team": {}}}}
REPLICAS = {"f:spec": {"f:replicas": {}}}


def entry(manager, fields, operation="Update", **more):
    return {"manager": manager, "operation": operation, "fieldsV1": fields, **more}


def managers(entries):
    return [each["manager"] for each in entries]


def test_the_authors_are_the_tools_and_whoever_wrote_what_the_template_states():
    entries = [
        entry("our-deploy-script", IMAGE),
        entry("kubectl-label", LABEL),
        entry("helm", IMAGE),
        entry("injector", SIDECAR),
        entry("autoscaler", REPLICAS),
        entry("kubectl", REPLICAS, subresource="scale"),
        entry("kube-controller-manager", IMAGE),
    ]
    live, manifest = workload(meta={"managedFields": entries}), workload(replicas=2)

    assert managers(authors(live, manifest)) == ["our-deploy-script", "kubectl-label", "helm"]
    assert managers(co_authors(live, manifest)) == ["helm"]


def test_what_no_template_carries_stays_with_its_author():
    pinned = {"f:spec": {"f:volumeName": {}}, "f:metadata": {"f:finalizers": {".": {}}}}
    author = entry("helm", {"f:spec": {"f:accessModes": {}, "f:volumeName": {}}, "f:metadata": pinned["f:metadata"]})
    live = obj("PersistentVolumeClaim", {"managedFields": [author, entry("us", LABEL, "Apply")]})

    assert transferring_patch(live, [author], "us")["metadata"]["managedFields"] == [
        entry("helm", pinned),
        entry("us", LABEL | {"f:spec": {"f:accessModes": {}}}, "Apply"),
    ]


def test_repeated_keys_come_back_beside_what_the_member_added():
    first, second, added = ({"name": name, "value": value} for name, value in ("A1", "A2", "B3"))
    stated = {"containers": [{"name": "app", "env": [first, second]}]}
    applied = {"containers": [{"name": "proxy"}, {"name": "app", "env": [first, added]}]}

    assert without_repeats(stated) == {"containers": [{"name": "app", "env": [first]}]}
    assert with_repeats(applied, stated)["containers"] == [
        {"name": "proxy"},
        {"name": "app", "env": [first, second, added]},
    ]


def test_a_list_that_repeats_a_key_is_spared_only_if_the_manifest_leaves_it_as_it_is():
    def pod(*names):
        return obj("Pod", spec={"containers": [{"name": "app", "env": [{"name": name} for name in names]}]})

    def owning(**fields):
        return {"f:spec": {"f:containers": {'k:{"name":"app"}': {f"f:{name}": each for name, each in fields.items()}}}}

    env, live = {'k:{"name":"A"}': {}, 'k:{"name":"B"}': {}}, pod(*"AAB")
    live["metadata"]["managedFields"] = [entry("us", owning(name={}, env=env), "Apply")]

    spared = sparing_patch(live, pod(*"AAB"), "us")["metadata"]["managedFields"]
    assert spared == [entry("us", owning(name={}), "Apply"), entry("us", owning(env=env))]
    assert [sparing_patch(live, pod(*names), "us") for names in ("AA", "AABC")] == [None, None]
