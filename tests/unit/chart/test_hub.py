import re
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from karmada_py.hub.authority import Authority
from karmada_py.hub.components import OPERATOR_USER, authority_names, components
from karmada_py.hub.settings import HubSettings
from karmada_py.hub.users import ADMINS
from tests.support.charts import Refused, of_kind, render

HUB = {"enabled": True}
EXTERNAL = {"endpoints": ["https://etcd.example.com:2379"], "secretName": "etcd"}
SHARED = {"config": {"admission": {"enabled": True}}, "rbac": {"credentialsNamespaces": ["one", "two"]}}


def settings_of(objects):
    [text] = [
        each["data"]["settings.yaml"] for each in of_kind(objects, "ConfigMap") if "settings.yaml" in each["data"]
    ]
    return HubSettings.model_validate(yaml.safe_load(text))


def workloads_of(objects):
    return {each["metadata"]["name"]: each for each in objects if each["kind"] in ("Deployment", "StatefulSet")}


@pytest.fixture(scope="module")
def objects():
    return render(hub=HUB, **SHARED)


def test_it_renders_the_same_each_time_with_no_key_and_nothing_outside_its_namespace(objects):
    assert render(hub=HUB, **SHARED) == objects
    assert of_kind(objects, "Secret") == []
    assert {each["metadata"].get("namespace") for each in objects} == {"karmada-system"}


def test_the_hub_gets_what_the_part_api_would_install(objects):
    api = render(
        part="api",
        config=SHARED["config"],
        rbac=SHARED["rbac"]
        | {"extraSubjects": [{"apiGroup": "rbac.authorization.k8s.io", "kind": "User", "name": OPERATOR_USER}]},
        webhook={"url": "https://karmada-py-webhook.karmada-system.svc/mutate"},
        crds={"install": False},
        templatesOnly={"enabled": False},
    )
    *installed, admins = settings_of(objects).objects
    assert sorted(installed, key=identity) == sorted(
        (each for each in api if each["kind"] != "Namespace"), key=identity
    )
    assert [subject["name"] for subject in admins["subjects"]] == [ADMINS]


def identity(obj):
    return obj["kind"], obj["metadata"].get("namespace", ""), obj["metadata"]["name"]


@pytest.mark.parametrize("etcd", [{"replicas": 3}, {"external": EXTERNAL}])
def test_every_file_that_a_program_is_told_to_read_is_in_its_secret(etcd):
    objects, now, day = render(hub=HUB | {"etcd": etcd}), datetime.now(UTC), timedelta(days=1)
    settings, workloads = settings_of(objects), workloads_of(objects)
    authorities = {name: Authority.new(name, now, day) for name in (*authority_names(settings), "etcd-ca")}
    external = dict.fromkeys(["etcd-ca.crt", "etcd-client.crt", "etcd-client.key"], b"") if "external" in etcd else {}
    for component in components(settings, external):
        pod = workloads.pop(component.workload)["spec"]["template"]["spec"]
        assert {"secretName": f"{settings.name}-{component.name}"} in [each.get("secret") for each in pod["volumes"]]
        named = set(re.findall(r"/etc/(?:hub|karmada-py/api)/([\w.-]+)", str(pod["containers"][0]["args"])))
        assert set() < named <= component.files({}, authorities, now, day).keys()
    assert list(workloads) == ["karmada-py-hub-controller"]


def test_each_service_and_budget_selects_one_workload(objects):
    for each in of_kind(objects, "Service") + of_kind(objects, "PodDisruptionBudget"):
        selector = each["spec"]["selector"].get("matchLabels", each["spec"]["selector"])
        labels = (workload["spec"]["template"]["metadata"]["labels"] for workload in workloads_of(objects).values())
        assert sum(selector.items() <= some.items() for some in labels) == 1


def test_the_images_are_values():
    images = {part: {"image": f"mirror.example.com/{part}:1"} for part in ("etcd", "apiServer", "controllerManager")}
    workloads = workloads_of(render(hub=HUB | images)).values()
    used = {each["spec"]["template"]["spec"]["containers"][0]["image"] for each in workloads}
    assert {each["image"] for each in images.values()} < used


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"hub": HUB, "mode": "drop-in"}, "hub.enabled is for mode=standalone"),
        ({"hub": HUB, "part": "api"}, "leave part and kubeconfig.secretName unset"),
        ({"hub": HUB, "kubeconfig": {"secretName": "api"}}, "leave part and kubeconfig.secretName unset"),
        ({"hub": HUB | {"etcd": {"replicas": 2}}}, "replicas"),
        ({"hub": HUB | {"etcd": {"external": EXTERNAL | {"secretName": ""}}}}, "an external etcd needs both"),
        ({"hub": HUB | {"certificates": {"lifetime": "90d"}}}, "lifetime"),
        ({"hub": HUB | {"apiServer": {"extraArgs": ["--etcd-prefix=/x"]}}}, "a backup would miss"),
    ],
)
def test_mistakes_are_refused(values, complaint):
    with pytest.raises(Refused, match=complaint):
        render(**values)
