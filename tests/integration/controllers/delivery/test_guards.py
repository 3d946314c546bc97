"""What happens to the host's objects, short of deleting a template, deletes nothing on a member."""

from contextlib import contextmanager

import pytest

from karmada_py.api import keys
from karmada_py.api.crds import definition_of, definitions
from karmada_py.api.cron_federated_hpa import CronFederatedHPA
from tests.support.builders.federated_hpas import cron_federated_hpa, overdue, rule
from tests.support.builders.grants import grant
from tests.support.builders.manifests import container
from tests.support.harness import condition, consistently, eventually
from tests.support.stages.delivery import CONFIG, DIVIDED, POLICY_API, SWITCH, WORKS, as_restored, on


@pytest.fixture(scope="module")
def operator_options():
    delivery = CONFIG["delivery"] | {"moveWarningSeconds": 1}
    return {"config": CONFIG | {"delivery": delivery}}


@pytest.fixture
def running(stage):
    """A workload and its ConfigMap on both members, and a way to ask whether they are still the same objects."""
    config = stage.create(stage.object("ConfigMap"))
    stage.policy(on("a", "b"), propagateDeps=True)
    app = stage.app(pod={"volumes": [{"name": "config", "configMap": {"name": "web"}}]})
    stage.settled(app, a=2, b=2)
    before = stage.uids(app) + stage.uids(config)
    return app, config, lambda: stage.uids(app) + stage.uids(config) == before


@pytest.fixture
def failed_over(stage):
    """A workload that runs on its second choice although the first is free again, and its UIDs there."""
    terms = [{"affinityName": name, "clusterNames": [name]} for name in "ab"]
    stage.host.patch(stage.cluster(stage.a), {"spec": {"taints": [{"key": "closed", "effect": "NoSchedule"}]}})
    stage.policy({"clusterAffinities": terms, "replicaScheduling": DIVIDED})
    app = stage.app()
    stage.settled(app, b=4)
    stage.host.patch(stage.cluster(stage.a), {"spec": {"taints": None}})
    return app, stage.uids(app)


def is_retired(work):
    return keys.RETIRED in work["metadata"]["annotations"]


@contextmanager
def without_crd(stage, name):
    try:
        stage.remove_crd(name)
        yield
    finally:
        stage.host.install_crds(crd for crd in definitions() if crd["metadata"]["name"] == name)


def test_nothing_is_written_at_rest_or_by_a_restart(stage, running):
    def writes():
        on_members = [member.writes("deployments", "configmaps") for member in (stage.a, stage.b)]
        return stage.host.writes("works", "resourcebindings", "deployments"), on_members

    eventually(lambda: stage.host.get(running[0])["status"]["availableReplicas"], 4)
    before = eventually(lambda: consistently(writes, now := writes()) or now)

    stage.operator.restart()
    consistently(writes, before, seconds=3)


def test_bindings_and_works_deleted_by_hand_come_back_and_nothing_else_changes(stage, running):
    app, config, is_untouched = running
    bindings = [stage.binding(each) for each in (app, config)]
    works = [stage.work(each, member) for each in (app, config) for member in (stage.a, stage.b)]

    for lost in (bindings, works):
        for each in lost:
            stage.host.delete(each)
        eventually(lambda lost=lost: all(map(stage.host.find, lost)))
        stage.settled(app, a=2, b=2)

    consistently(is_untouched, True)


def test_a_binding_deleted_by_hand_comes_back_with_the_placement_that_it_had(stage, failed_over):
    app, before = failed_over
    old = stage.host.get(stage.binding(app))

    stage.host.delete(old)

    eventually(lambda: stage.host.get(old)["metadata"]["uid"] != old["metadata"]["uid"])
    eventually(lambda: stage.says(app, "FullyApplied")["status"], "True")
    assert stage.host.get(old)["spec"]["clusters"] == [{"name": "b", "replicas": 4}]
    assert (stage.running(app), stage.uids(app)) == ({"b": 4}, before)


def test_a_backup_restored_with_new_uids_and_no_status_moves_nothing(stage, failed_over):
    # Which cluster gets an odd replica depends on the template's UID.
    stage.policy(on("a", "b"), kind="StatefulSet")
    apps = [failed_over[0], *(stage.app(1, f"odd-{number}", "StatefulSet") for number in range(6))]
    eventually(lambda: all(set(stage.health(app).values()) == {"Healthy"} for app in apps))
    kinds = [
        ("apps/v1", "Deployment"),
        ("apps/v1", "StatefulSet"),
        (POLICY_API, "PropagationPolicy"),
        ("work.karmada.io/v1alpha2", "ResourceBinding"),
    ]

    def state():
        return [(stage.running(app), stage.uids(app)) for app in apps]

    before = state()
    stage.operator.stop()
    backup = [each for kind in kinds for each in stage.host.list(*kind, stage.namespace)]
    backup += [*stage.host.list(*WORKS), *(stage.host.get(stage.cluster(member)) for member in (stage.a, stage.b))]
    for each in backup:
        stage.host.delete(each, force=True)
    # A garbage collector deletes the bindings whose owners have new UIDs, so some may be missing.
    stage.host.create_all(as_restored(each) for each in backup if not each["metadata"]["name"].endswith("-statefulset"))
    stage.operator.start()

    eventually(lambda: all(stage.says(app, "FullyApplied")["status"] == "True" for app in apps))
    consistently(state, before)


@pytest.mark.parametrize(
    "crd", ["resourcebindings.work.karmada.io", "works.work.karmada.io", "clusters.cluster.karmada.io"]
)
def test_removing_one_of_our_crds_leaves_the_members_as_they_are(stage, running, crd):
    app, _, is_untouched = running
    clusters = {member: as_restored(stage.host.get(stage.cluster(member))) for member in (stage.a, stage.b)}

    def state():
        return is_untouched(), stage.running(app)

    with without_crd(stage, crd):
        consistently(state, (True, {"a": 2, "b": 2}), seconds=1.5)
    for member, cluster in clusters.items():  # the first to be back must not be given everything
        stage.host.find(cluster) or stage.host.create(cluster)
        stage.wait_until_ready_is(member, "True")
        consistently(state, (True, {"a": 2, "b": 2}), seconds=0.5)

    eventually(lambda: stage.works(app), ["a", "b"])
    stage.settled(app, a=2, b=2)
    consistently(is_untouched, True)


def test_grants_that_go_with_their_crd_stay_in_force(stage):
    stage.create(grant(stage.namespace, stage.namespace, "a"))
    stage.policy(on("b"))
    app = stage.app()
    eventually(lambda: "not allowed by ClusterGrant" in stage.says(app, "Scheduled")["message"])
    with without_crd(stage, "clustergrants.scheduling.karmada-py.io"):
        eventually(lambda: "has gone with its CRD" in stage.operator.log())
        consistently(lambda: stage.works(app), [], seconds=0.5)
    stage.settled(app, b=4)


def test_a_cluster_that_vanishes_is_waited_for_and_then_given_up(stage, start_module_operator):
    stage.policy(on("a", "b"))
    app = stage.app()
    stage.settled(app, a=2, b=2)

    stage.operator.stop()
    stage.host.delete(stage.cluster(stage.b), force=True)
    impatient = start_module_operator(config=CONFIG | {"delivery": {"missingClusterWaitSeconds": 4}})
    try:
        eventually(lambda: stage.events("ClusterMissing"))
        eventually(lambda: (stage.running(app), stage.works(app)), ({"a": 4, "b": 2}, ["a"]))
    finally:
        impatient.stop()
        stage.operator.start()


def test_a_copy_whose_work_was_lost_is_found_and_moved_like_any_other(stage):
    policy = stage.policy(on("a"))
    app = stage.app()
    stage.settled(app, a=4)
    stage.pods_become(stage.b, "unready")

    stage.operator.stop()
    stage.host.delete(stage.work(app, stage.a))
    stage.host.delete(stage.binding(app))
    stage.place(policy, "b")
    stage.operator.start()

    eventually(lambda: stage.holders(app), ["a", "b"])
    eventually(lambda: stage.says(app, "MoveHeld")["reason"], "Overdue")
    eventually(lambda: stage.events("MoveOverdue"))
    assert stage.running(app) == {"a": 4, "b": 4}
    stage.pods_become(stage.b, "ready")
    stage.settled(app, b=4)


def test_works_restored_before_their_template_delete_nothing(stage):
    stage.policy(on("a", "b"))
    app, deleted = stage.app(), stage.app(name="deleted")
    for each in (app, deleted):
        stage.settled(each, a=2, b=2)
    before = stage.uids(app)

    stage.operator.stop()
    saved = [stage.host.get(stage.work(app, member)) for member in (stage.a, stage.b)]
    for each in (app, stage.binding(app), *saved, deleted):
        stage.host.delete(each)
    for work in map(as_restored, saved):
        work["metadata"]["annotations"]["scheduling.karmada-py.io/template-seen"] = "2020-01-01T00:00:00Z"
        stage.host.create(work)
    stage.operator.start()

    eventually(
        lambda: f"{stage.namespace}/web has not been seen" in str(stage.events("TemplateMissing", "karmada-es-a"))
    )
    eventually(lambda: stage.holders(deleted), [])
    stage.settled(stage.app(), a=2, b=2)
    assert stage.uids(app) == before
    stage.host.delete(app)
    eventually(lambda: stage.holders(app), [])


def test_while_paused_no_member_changes_and_a_deletion_can_be_taken_back(stage, running):
    app, _, is_untouched = running
    stage.create({**SWITCH, "data": {"paused": "true"}})
    eventually(lambda: "karmada_delivery_paused 1" in stage.operator.metrics())

    stage.host.delete(app)
    works = [stage.work(app, member) for member in (stage.a, stage.b)]
    eventually(lambda: [is_retired(stage.host.get(each)) for each in works], [True, True])
    stage.app(6, pod=app["spec"]["template"]["spec"])
    for work in works:
        eventually(lambda work=work: condition(stage.host.get(work), "Dispatching")["reason"], "DeliveryPaused")
    assert stage.running(app) == {"a": 2, "b": 2}

    stage.host.delete(SWITCH)
    stage.settled(app, a=3, b=3)
    assert is_untouched()


def test_a_template_that_is_back_before_its_copy_has_gone_gets_the_room_of_that_copy(stage):
    filling = {"containers": [container(cpu="7")]}
    stage.policy(on("a") | {"replicaScheduling": DIVIDED | {"replicaDivisionPreference": "Aggregated"}})
    stage.settled(app := stage.app(2, pod=filling), a=2)
    before = stage.uids(app)
    eventually(lambda: stage.host.get(stage.cluster(stage.a))["status"]["resourceSummary"]["allocated"]["cpu"], "14")
    stage.create({**SWITCH, "data": {"paused": "true"}})
    eventually(lambda: "karmada_delivery_paused 1" in stage.operator.metrics())

    stage.host.delete(app)
    eventually(lambda: is_retired(stage.host.get(stage.work(app, stage.a))) and not stage.host.find(stage.binding(app)))
    stage.app(2, pod=filling)
    eventually(lambda: stage.says(app, "Scheduled")["status"], "True")

    stage.host.delete(SWITCH)
    stage.settled(app, a=2)
    assert stage.uids(app) == before


@contextmanager
def six_deleted_under_a_brake(stage, start_operator, **delivery):
    """Gives the operator that has the brake, and a probe of how many of the six the member still has."""
    stage.policy(on("a"), "v1", "ConfigMap")
    configs = [stage.create(stage.object("ConfigMap", f"config-{number}")) for number in range(6)]

    def left():
        found = stage.a.list("v1", "ConfigMap", stage.namespace)
        return sum(each["metadata"]["name"].startswith("config-") for each in found)

    eventually(lambda: (left(), len(stage.host.list(*WORKS))), (6, 6))
    with stage.operator_down():
        braking = start_operator(config=CONFIG | {"delivery": delivery})
        try:
            for each in configs:
                stage.host.delete(each)
            yield braking, left
        finally:
            braking.kill()


def test_a_brake_that_cannot_write_its_switch_still_holds_after_its_window(stage, start_module_operator):
    delivery = {"deletionBrake": {"maxDeletions": 2, "windowSeconds": 5}, "pauseNamespace": "absent"}
    with six_deleted_under_a_brake(stage, start_module_operator, **delivery) as (braking, left):
        eventually(lambda: ('namespaces "absent" not found' in braking.log(), left()), (True, 4))
        consistently(left, 4, seconds=5)
        refusals = braking.log().count('namespaces "absent" not found')
        for work in stage.host.list(*WORKS):  # which cuts their back-off short
            stage.host.patch(work, {"metadata": {"labels": {"touched": "yes"}}})
        eventually(lambda: braking.log().count('namespaces "absent" not found') >= refusals + 4)
        assert left() == 4
    eventually(lambda: stage.host.list(*WORKS), [])


def test_the_brake_stops_a_mass_deletion_until_someone_lets_it_go_on(stage, start_module_operator):
    with six_deleted_under_a_brake(stage, start_module_operator, deletionBrake={"maxDeletions": 2}) as (braking, left):
        eventually(lambda: (stage.host.get(SWITCH)["data"]["paused"], left()), ("true", 4))
        # Going on approves only the deletions that are waiting by then.
        eventually(lambda: all(map(is_retired, stage.host.list(*WORKS))))
        braking.restart()
        consistently(left, 4, seconds=1.5)

        stage.host.delete(SWITCH)
        eventually(left, 0)


def test_a_missed_firing_is_caught_up_on_a_crd_with_karmadas_status(stage, running):
    app, crd = running[0], definition_of(CronFederatedHPA)
    fields = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]["properties"]
    del fields["conditions"], fields["observedGeneration"]
    stage.host.install_crds([crd])
    cron = stage.create(cron_federated_hpa(rule("up", "@yearly", 6), namespace=stage.namespace))
    eventually(lambda: keys.CARRIED_OUT in stage.host.get(cron)["metadata"]["annotations"])
    with stage.operator_down():
        stage.host.patch_status(cron, overdue(cron))
    eventually(lambda: stage.running(app), {"a": 3, "b": 3})
