"""What `plan` and `explain` say beside the placement."""

import json

import pytest

from tests.builders import DUPLICATED, cluster, only
from tests.unit.cli.commands.answers import app, words

A_AND_B = (cluster("a", 10), cluster("b", 10))


def mirror_on(name, **overrider):
    overriders = {
        "imageOverrider": [{"component": "Registry", "operator": "replace", "value": "m.example"} | overrider]
    }
    return {
        "apiVersion": "policy.karmada.io/v1alpha1",
        "kind": "OverridePolicy",
        "metadata": {"name": "mirror", "namespace": "default"},
        "spec": {"overrideRules": [{"targetCluster": {"clusterNames": [name]}, "overriders": overriders}]},
    }


@pytest.mark.parametrize(
    ("override", "count"), [(mirror_on("a"), 1), (mirror_on("b"), 0), (mirror_on("a", includeInitContainers=True), 0)]
)
def test_an_init_container_that_keeps_its_registry_on_a_chosen_cluster(cli, file, override, count):
    web, its_policy = app("web", DUPLICATED | only("a"))
    web["spec"]["template"]["spec"]["initContainers"] = [{"name": "migrate", "image": "migrate:1"}]
    path = file(*A_AND_B, web, its_policy, override)
    planned = cli("plan", "-f", path)
    warning = "Warning: Deployment default/web: OverridePolicy default/mirror changes the registry"
    assert (planned.exit_code, words(planned.stderr).count(warning)) == (0, count)
    assert len(json.loads(cli("explain", "deploy/web", "-f", path, "-o", "json").stdout)["warnings"]) == count
