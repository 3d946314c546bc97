import pytest

from tests.support.harness import condition, eventually, ref

LABELS = {"app": "web"}
CONTAINERS = [{"name": "app", "image": "example/app:1"}]


@pytest.fixture
def member(take_members):
    return take_members(1)[0]


def deployment(replicas):
    template = {"metadata": {"labels": LABELS}, "spec": {"containers": CONTAINERS}}
    spec = {"replicas": replicas, "selector": {"matchLabels": LABELS}, "template": template}
    return {**ref("apps/v1", "Deployment", "web"), "spec": spec}


def ready(member, app):
    return member.get(app)["status"].get("readyReplicas", 0)


def test_pods_get_ready_follow_their_outcome_and_go_when_deleted(member):
    app = member.create(deployment(3))
    eventually(lambda: ready(member, app), 3)

    member.kubelets.set_outcome("unready")
    eventually(lambda: ready(member, app), 0)

    member.delete(app)
    eventually(lambda: member.list("v1", "Pod"), [])


def test_a_job_completes_when_its_pods_are_told_to_succeed(member):
    template = {"spec": {"containers": CONTAINERS, "restartPolicy": "Never"}}
    job = member.create({**ref("batch/v1", "Job", "sum"), "spec": {"completions": 2, "template": template}})
    eventually(lambda: member.get(job)["status"]["ready"], 1)

    member.kubelets.set_outcome("succeeded")
    eventually(lambda: condition(member.get(job), "Complete")["status"], "True")


def test_a_killed_member_comes_back_with_its_data_and_goes_on_working(member):
    app = member.create(deployment(1))

    member.kill()
    with pytest.raises(ConnectionError):
        member.get(app)

    member.revive()
    member.patch(app, {"spec": {"replicas": 2}})
    eventually(lambda: ready(member, app), 2)
