"""A template that is deleted and created again is a new object. One that is restored, or loses its CRD, is not."""

import os

from tests.support.differential.kinds import KINDS
from tests.support.differential.run import OPERATIONS, DifferentialRun
from tests.support.harness import condition, consistently, eventually, ref
from tests.support.stages.delivery import CLAIM, POLICY_API, as_restored, on


def finished_job(stage):
    stage.pods_become(stage.a, "succeeded")
    stage.policy(on("a"), "batch/v1", "Job")
    job = stage.app(1, kind="Job")
    eventually(lambda: condition(stage.host.get(job), "Complete")["status"], "True")
    stage.pods_become(stage.a, "ready")
    return job, stage.uids(job)


def replace(stage, manifest):
    stage.host.delete(manifest, force=True)
    return stage.create(manifest)


def pods(stage):
    return sorted(pod["metadata"]["uid"] for pod in stage.a.list("v1", "Pod", stage.namespace))


def test_a_finished_job_that_is_created_again_runs_again_and_is_not_complete_before_it_has(stage):
    job, before = finished_job(stage)

    with stage.operator_down():
        replace(stage, stage.manifest(1, kind="Job"))

    eventually(lambda: stage.host.get(job)["status"]["active"], 1)
    assert stage.uids(job) != before
    assert condition(stage.host.get(job), "Complete") == {}
    assert eventually(lambda: stage.events("Replaced", "karmada-es-a"))
    stage.pods_become(stage.a, "succeeded")
    eventually(lambda: condition(stage.host.get(job), "Complete")["status"], "True")


def test_a_finished_job_that_is_restored_at_once_does_not_run_again(stage):
    job, before = finished_job(stage)

    with stage.operator_down():
        saved = [stage.host.get(each) for each in (stage.work(job, stage.a), stage.binding(job))]
        saved += stage.host.list(POLICY_API, "PropagationPolicy", stage.namespace)
        for each in saved:
            stage.host.delete(each)
            stage.host.create(as_restored(each))
        replace(stage, stage.manifest(1, kind="Job"))

    eventually(lambda: condition(stage.host.get(job), "Complete")["status"], "True")
    assert stage.uids(job) == before
    replace(stage, stage.manifest(1, kind="Job"))
    eventually(lambda: stage.uids(job) not in ([], before))


def test_what_cannot_be_updated_is_replaced_unless_it_holds_data_or_may_have_been_restored(stage):
    def manifests(size):
        claim = stage.object("PersistentVolumeClaim", spec=CLAIM | {"resources": {"requests": {"storage": size}}})
        return [
            claim,
            *(stage.object("ConfigMap", name, immutable=True, data={"size": size}) for name in ("new", "lost")),
        ]

    claim, new, lost = everything = manifests("1Gi")
    stage.whole_policy(on("a"), claim, new)
    for each in everything:
        stage.create(each)
    eventually(lambda: [stage.applied(each, stage.a)["status"] for each in everything], ["True"] * 3)
    before = stage.uids(claim) + stage.uids(lost)

    with stage.operator_down():
        stage.host.delete(stage.work(lost, stage.a))
        for each in manifests("2Gi"):
            replace(stage, each)

    eventually(lambda: stage.a.get(new)["data"], {"size": "2Gi"})
    eventually(lambda: "is never replaced, since it holds data" in stage.applied(claim, stage.a)["message"])
    eventually(lambda: "is not known to have been deleted" in stage.applied(lost, stage.a)["message"])
    eventually(lambda: stage.says(claim, "FullyApplied")["status"], "False")
    assert stage.uids(claim) + stage.uids(lost) == before


def test_orphaning_a_stateful_set_leaves_its_pods_and_what_they_need_for_the_next_one(stage):
    def manifest(service):
        pod = {"volumes": [{"name": "config", "configMap": {"name": "web"}}]}
        return stage.manifest(2, kind="StatefulSet", pod=pod, serviceName=service)

    config = stage.create(stage.object("ConfigMap"))
    policy = stage.policy(on("a"), kind="StatefulSet", propagateDeps=True)
    app = stage.create(manifest("one"))
    stage.settled(app, a=2)
    before = pods(stage), stage.uids(config)

    stage.host.kubectl("delete", "statefulset/web", "--cascade=orphan", "-n", stage.namespace, "--timeout=60s")

    eventually(lambda: stage.holders(app) + stage.works(app), [])
    consistently(lambda: (pods(stage), stage.uids(config)), before)
    stage.settled(stage.create(manifest("one")), a=2)
    assert (pods(stage), stage.uids(config)) == before

    with stage.operator_down():  # the finalizer comes and goes unseen
        replace(stage, manifest("two"))
    eventually(lambda: stage.a.get(app)["spec"]["serviceName"], "two")
    stage.settled(app, a=2)
    assert (pods(stage), stage.uids(config)) == before

    stage.place(policy, "b")
    stage.settled(app, b=2)
    eventually(lambda: pods(stage), [])
    assert stage.events("PodsLeftBehind") == []


def test_orphaned_pods_that_the_next_template_never_reaches_keep_running_and_are_named(stage):
    policy = stage.policy(on("a"))
    app = stage.app(2)
    stage.settled(app, a=2)
    before = pods(stage)
    stage.host.call("DELETE", stage.host.path(app), {"propagationPolicy": "Orphan"})
    eventually(lambda: (stage.host.find(app), stage.holders(app) + stage.works(app)), (None, []))

    stage.place(policy, "b")
    moved = {"placement": on("b"), "clusters": [{"name": "b", "replicas": 2}]}
    stage.host.patch(stage.binding(app), {"spec": moved})  # as an evacuation would

    stage.settled(stage.app(2), b=2)
    [warning] = eventually(lambda: stage.events("PodsLeftBehind"))
    assert "left on a stay there" in warning
    assert pods(stage) == before


def test_orphaning_a_template_that_has_lost_its_binding_ends_and_leaves_its_pods(stage):
    stage.policy(on("a"), kind="StatefulSet")
    app = stage.create(stage.manifest(2, kind="StatefulSet", serviceName="web"))
    stage.settled(app, a=2)
    before = pods(stage)

    with stage.operator_down():
        stage.host.delete(ref("work.karmada.io/v1alpha2", "ResourceBinding", "web-statefulset", stage.namespace))
        stage.host.call("DELETE", stage.host.path(app), {"propagationPolicy": "Orphan"})

    eventually(lambda: stage.host.find(app) is None)
    eventually(lambda: stage.holders(app) + stage.works(app), [])
    assert pods(stage) == before


def test_objects_outlive_their_crd_until_their_templates_return(stage):
    group = "gateway.networking.k8s.io"
    crd = stage.define(group, "HTTPRoute")
    routes = [ref(f"{group}/v1", "HTTPRoute", f"route-{number}", stage.namespace) for number in range(12)]
    stage.policy(on("a"), f"{group}/v1", "HTTPRoute")
    selector = {"apiVersion": crd["apiVersion"], "kind": crd["kind"], "name": crd["metadata"]["name"]}
    spec = {"resourceSelectors": [selector], "placement": on("a"), "conflictResolution": "Overwrite"}
    stage.create({**ref(POLICY_API, "ClusterPropagationPolicy", stage.namespace), "spec": spec})
    stage.host.create_all(routes)
    eventually(lambda: [stage.applied(each, stage.a)["status"] for each in (crd, *routes)], ["True"] * 13)

    def uids():
        return [uid for route in routes for uid in stage.uids(route)]

    def missing():
        return set(stage.events("TemplateMissing", "karmada-es-a"))  # a restart repeats what was said before it

    before = uids()
    stage.remove_crd(crd["metadata"]["name"])
    eventually(lambda: stage.events("CrdInUse", "karmada-es-a"))
    assert uids() == before
    with stage.operator_down():
        stage.define(group, "HTTPRoute")
    eventually(lambda: sum("went with its CRD" in each for each in missing()), 12)
    assert uids() == before

    stage.host.create(routes[0] | {"spec": {"back": True}})
    eventually(lambda: stage.a.get(routes[0])["spec"], {"back": True})
    assert uids() == before
    stage.host.delete(routes[0])
    eventually(uids, before[1:])


def test_a_map_that_a_custom_object_empties_is_emptied_on_the_member(stage):
    crd = stage.define("maps.example.io", "Gizmo")
    strings, name = {"type": "object", "additionalProperties": {"type": "string"}}, {"type": "string"}
    pool = {"type": "object", "required": ["name"], "properties": {"name": name, "labels": strings}}
    pools = {"type": "array", "items": pool, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
    fields = {"selector": strings, "shared": strings, "pools": pools}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}
    crd["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": schema}
    stage.a.apply(crd)
    stage.policy(on("a"), "maps.example.io/v1", "Gizmo")

    def spec(**entries):
        return {"selector": entries, "shared": entries, "pools": [{"name": "one", "labels": entries}]}

    gizmo = stage.create(ref("maps.example.io/v1", "Gizmo", "web", stage.namespace) | {"spec": spec(key="value")})
    eventually(lambda: stage.holders(gizmo), ["a"])
    stage.a.patch(gizmo, {"spec": {"shared": {"local": "value"}}})

    stage.host.patch(gizmo, {"spec": spec() | {"selector": {"key": None}, "shared": {"key": None}}})
    eventually(lambda: stage.a.get(gizmo)["spec"], spec() | {"shared": {"local": "value"}})


def test_a_job_with_a_repeated_variable_can_be_edited(stage):
    env = [{"name": name, "value": value} for name, value in (("A", "1"), ("B", "2"), ("A", "3"))]
    pod = {"containers": [{"name": "app", "image": "example/app:1", "env": env}], "restartPolicy": "Never"}
    stage.policy(on("a"), "batch/v1", "Job")
    job = stage.app(1, kind="Job", pod=pod, suspend=True)
    eventually(lambda: stage.holders(job), ["a"])
    uids = stage.uids(job)

    for team in ("shop", "search", None):
        stage.host.patch(job, {"metadata": {"labels": {"team": team}}})
        eventually(lambda: stage.a.get(job)["metadata"]["labels"].get("team"), team)

    assert stage.a.get(job)["spec"]["template"]["spec"]["containers"][0]["env"] == env
    assert stage.uids(job) == uids


def test_a_headless_service_cannot_take_over_one_with_an_address_and_says_so(stage):
    stage.a.create(ref("v1", "Namespace", stage.namespace))
    theirs = stage.a.create(stage.object("Service", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]}))
    stage.policy(on("a"), "v1", "Service", conflictResolution="Overwrite")

    ours = stage.create(stage.object("Service", spec={"clusterIP": "None", "ports": [{"port": 80}]}))

    eventually(lambda: "spec.clusterIP cannot change" in stage.applied(ours, stage.a).get("message", ""))
    assert stage.a.get(theirs) == theirs


def test_a_member_ends_as_the_control_does(stage, tmp_path):
    """For a longer run, set DIFFERENTIAL_OPERATIONS and DIFFERENTIAL_SEED, and give pytest `--timeout=0 -rP`."""
    stage.define("example.io", "Widget")
    selectors = [{"apiVersion": each.api_version, "kind": kind} for kind, each in KINDS.items()]
    duplicated = on("a") | {"replicaScheduling": {"replicaSchedulingType": "Duplicated"}}
    stage.policy(duplicated, resourceSelectors=selectors, conflictResolution="Overwrite")
    for member in (stage.a, stage.b):
        member.create(ref("v1", "Namespace", stage.namespace))
    run = DifferentialRun(stage, int(os.environ.get("DIFFERENTIAL_SEED", "1")), tmp_path)

    run.play(int(os.environ.get("DIFFERENTIAL_OPERATIONS", "80")))

    print(dict(run.done))
    assert [name for name in (*OPERATIONS, "create", "take over", "kill") if not run.done[name]] == []
