import json

from tests.support.answers import app, planned
from tests.support.builders import AGGREGATED, cluster, preferring, where

FLEET = (cluster("big", 100, labels={"cost": "9"}), cluster("cheap", 10, labels={"cost": "1"}))


def plugins(answer, profile=0):
    return {(each["point"], each["name"]): each for each in answer["profiles"][profile]["plugins"]}


def test_without_workloads_it_lists_each_profile(cli, file):
    packing = {"schedulerName": "pack", "plugins": {"score": {"enabled": [{"name": "MostAllocated", "weight": 4}]}}}
    answer = json.loads(cli("plugins", "--config", file({"profiles": [{}, packing]}), "-o", "json").stdout)
    assert [profile["name"] for profile in answer["profiles"]] == ["default-scheduler", "pack"]
    assert plugins(answer, 1)["score", "MostAllocated"] == {"name": "MostAllocated", "point": "score", "weight": 4}
    assert ("score", "MostAllocated") not in plugins(answer)


def test_counts_the_runs_and_what_would_differ_even_for_work_that_is_placed_already(cli, file):
    base = file(*FLEET, *app("x", AGGREGATED | preferring(cost="1")), *app("y", where(cost="9")))
    for flag in ("-f", "--base"):
        found = plugins(json.loads(cli("plugins", flag, base, "-o", "json").stdout))
        assert (found["score", "ClusterAffinity"]["runs"], found["score", "ClusterAffinity"]["skips"]) == (1, 1)
        assert found["score", "ClusterAffinity"]["seconds"] > 0
        assert (found["filter", "ClusterAffinity"]["changes"], found["filter", "APIEnablement"]["changes"]) == (1, 0)


def test_the_suggested_config_changes_no_placement_though_two_scores_say_the_same(cli, file):
    settings = {
        "plugins": {"score": {"enabled": [{"name": "ClusterProperty"}]}},
        "pluginConfig": [{"name": "ClusterProperty", "args": {"label": "cost"}}],
    }
    config, path = file({"profiles": [settings]}), file(*FLEET, *app("x", AGGREGATED | preferring(cost="1")))
    answer = json.loads(cli("plugins", "-f", path, "--config", config, "-o", "json").stdout)
    assert not any(plugin["changes"] for plugin in plugins(answer).values())

    suggested = file(answer["suggestedConfig"])
    left = plugins(json.loads(cli("plugins", "--config", suggested, "-o", "json").stdout))
    assert [name for point, name in left if point == "score"] == ["ClusterProperty"]
    assert ("filter", "ClusterAffinity") in left
    assert planned(cli("plan", "-f", path, "--config", suggested, "-o", "json")) == {"x": {"cheap": 2}}
