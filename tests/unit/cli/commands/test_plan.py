import json
import subprocess
import sys

import pytest
import yaml

from tests.support.answers import app, planned, words
from tests.support.builders import (
    AGGREGATED,
    CORDON,
    DUPLICATED,
    DYNAMIC,
    EVEN,
    binding,
    cluster,
    deployment,
    only,
    weighted,
)

A_AND_B = (cluster("a", 10), cluster("b", 10))


def test_older_work_gets_the_room_and_new_objects_go_last(cli, file):
    apps = (*app("a-new", DYNAMIC, 4), *app("b-young", DYNAMIC, 4, created=2), *app("c-old", DYNAMIC, 4, created=1))
    result = cli("plan", "-f", file(cluster("a", 5), *apps), "-o", "json")
    assert (result.exit_code, planned(result)) == (1, {"c-old": {"a": 4}, "b-young": {}, "a-new": {}})


def test_priority_goes_before_age(cli, file):
    urgent = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "up"}, "value": 9}
    priority = {"priorityClassSource": "KubePriorityClass", "priorityClassName": "up"}
    apps = (*app("old", DYNAMIC, 4, created=1), *app("urgent", DYNAMIC, 4, schedulePriority=priority))
    result = cli("plan", "-f", file(cluster("a", 5), urgent, *apps), "-o", "json")
    assert planned(result) == {"urgent": {"a": 4}, "old": {}}

    blocked = cli("plan", "-f", file(cluster("a", 5), *apps))
    assert blocked.exit_code == 1
    assert "waits for PriorityClass up" in blocked.stdout


def test_independent_reserves_nothing(cli, file):
    path = file(cluster("a", 5), *app("x", DYNAMIC, 4), *app("y", DYNAMIC, 4))
    result = cli("plan", "-f", path, "--independent", "-o", "json")
    assert (result.exit_code, planned(result)) == (0, {"x": {"a": 4}, "y": {"a": 4}})


def test_refused_work_takes_the_room_that_a_later_scale_down_frees_before_younger_work_does(cli, file):
    base = file(cluster("a", 10), *app("shrinks", DYNAMIC, 8, created=2))
    change = file(*app("old", DYNAMIC, 6, created=1), deployment("default", "shrinks", 2), *app("young", DYNAMIC, 6))
    result = cli("plan", "--base", base, "-f", change, "-o", "json")
    assert planned(result) == {"old": {"a": 6}, "shrinks": {"a": 2}, "young": {}}


def test_another_schedulers_binding_is_left_alone_but_takes_room(cli, file):
    theirs = binding(DYNAMIC, 8, name="theirs", running={"a": 8}, schedulerName="other")
    theirs["status"] = {"lastScheduledTime": "2999-01-01T00:00:00Z"}
    result = cli("plan", "-f", file(cluster("a", 10), theirs, *app("ours", DYNAMIC, 4)))
    assert "deployment/theirs it is left to the scheduler other" in words(result.stdout)
    assert "the clusters that fit can hold 2" in words(result.stdout)


def test_a_policy_edit_shows_the_move_and_the_use_of_both_clusters(cli, file):
    base = file(*A_AND_B, *app("web", weighted(a=1), 4))
    text = words(cli("plan", "--base", base, "-f", file(app("web", weighted(a=1, b=3))[1])).stdout)
    assert "deployment/web a:4 a:1 b:3 3 moved" in text
    assert "a #......... 40% -> 10%" in text
    assert "b ###....... 0% -> 30%" in text


def test_overfilling_a_cluster_is_pointed_out(cli, file):
    result = cli("plan", "-f", file(*A_AND_B, *app("web", weighted(a=1), 15)))
    assert "Given more than they have room for: a." in result.stdout


def test_a_changed_cluster_keeps_its_status_and_its_cordon(cli, file):
    base = file(cluster("a", 10, taints=[CORDON]), cluster("b", 10))
    relabelled = [{**each, "status": None, "spec": {"region": "north"}} for each in A_AND_B]
    result = cli("plan", "--base", base, "-f", file(*relabelled, *app("web", DYNAMIC, 4)), "-o", "json")
    assert planned(result) == {"web": {"b": 4}}
    assert "apiEnablements" not in result.stderr


def test_a_file_without_replicas_keeps_the_autoscalers_count(cli, file):
    edited = deployment("default", "web", cpu="500m")
    del edited["spec"]["replicas"]
    result = cli("plan", "--base", file(*A_AND_B, *app("web", EVEN, 6)), "-f", file(edited), "-o", "json")
    assert planned(result) == {"web": {"a": 3, "b": 3}}


@pytest.mark.parametrize(
    ("deleted", "expected"),
    [
        ("cluster/a", {"old": {"b": 8}, "new": {}}),
        ("deploy/old", {"new": {"a": 8, "b": 8}}),
        ("pp/old", {"old": {"a": 4, "b": 4}, "new": {}}),
    ],
)
def test_deleting(cli, file, deleted, expected):
    base = file(*A_AND_B, *app("old", DYNAMIC, 8, created=1))
    result = cli("plan", "--base", base, "-f", file(*app("new", DYNAMIC, 16)), "--delete", deleted, "-o", "json")
    assert planned(result) == expected


def test_a_terminating_cluster_is_not_used(cli, file):
    leaving = cluster("a")
    leaving["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    assert planned(cli("plan", "-f", file(leaving, cluster("b"), *app("x", EVEN)), "-o", "json")) == {"x": {"b": 2}}


def test_only_a_hand_written_cluster_is_taken_to_serve_everything(cli, file):
    written, stored = cluster("written", apis={}), cluster("stored", apis={})
    stored["metadata"]["resourceVersion"] = "7"
    result = cli("plan", "-f", file(written, stored, *app("x", DUPLICATED)), "-o", "json")
    assert planned(result) == {"x": {"written": 2}}
    assert "taken to serve every kind: written" in result.stderr


def test_warns_of_policies_that_match_nothing_or_name_no_cluster(cli, file):
    result = cli(
        "plan", "-f", file(*A_AND_B, app("idle", EVEN)[1], *app("typo", only("a", "c")), deployment("default"))
    )
    assert result.stderr.splitlines() == [
        "Warning: PropagationPolicy default/idle matches nothing",
        "Warning: PropagationPolicy default/typo names a cluster that does not exist: c",
    ]
    assert "No policy selects deployment/app." in result.stdout


def test_does_not_miss_a_policy_for_the_hosts_own_workloads(cli, file):
    result = cli("plan", "-f", file(*A_AND_B, *app("web", EVEN), deployment("kube-system")))
    assert "No policy selects" not in result.stdout


@pytest.mark.parametrize(("replicas", "created", "is_open"), [(3, None, True), (4, None, False), (3, 1, False)])
def test_says_when_a_tie_hangs_on_a_uid_that_is_not_there_yet(cli, file, replicas, created, is_open):
    result = cli("plan", "-f", file(*A_AND_B, *app("web", EVEN, replicas, created=created)))
    assert ("a tie could fall the other way" in result.stderr) == is_open


def test_the_config_and_the_plugins_flag_apply(cli, file):
    path = file(cluster("a", 1), cluster("b", 10), *app("web", DUPLICATED, 2, schedulerName="mine"))
    assert planned(cli("plan", "-f", path, "-o", "json")) == {"web": {}}
    result = cli("plan", "-f", path, "--scheduler-name", "mine", "--plugins=*,ResourceFit", "-o", "json")
    assert planned(result) == {"web": {"b": 2}}


@pytest.mark.parametrize("apps", [(), (*app("x", AGGREGATED), *app("y", EVEN))])
def test_yaml_and_json_are_the_same_list(cli, file, apps):
    base = file(*A_AND_B, *apps)
    as_json, as_yaml = json.loads(cli("plan", "-f", base, "-o", "json").stdout), cli("plan", "-f", base, "-o", "yaml")
    assert (as_json["apiVersion"], as_json["kind"], len(as_json["items"])) == ("v1", "List", len(apps) // 2)
    assert [item["spec"] for item in yaml.safe_load(as_yaml.stdout)["items"]] == [i["spec"] for i in as_json["items"]]


@pytest.mark.parametrize("output", ["json", "yaml"])
def test_its_own_output_read_back_changes_nothing(cli, file, output):
    path = file(cluster("n"), cluster("1e3"), *app("y", DYNAMIC), *app("no", DUPLICATED))
    bindings = cli("plan", "-f", path, "-o", output).stdout
    again = cli("plan", "-f", path, "-f", "-", "-o", output, input=bindings)
    assert (again.exit_code, again.stdout) == (0, bindings)


def test_long_tables_are_cut_unless_all_is_asked_for(cli, file):
    path = file(*(cluster(f"c{number:02}") for number in range(60)), *app("x", DUPLICATED))
    short, whole = cli("plan", "-f", path).stdout, cli("plan", "-f", path, "--all").stdout
    assert ("c59" in short, "and 10 more; --all shows them" in short, "c59" in whole) == (False, True, True)
    assert max(map(len, whole.splitlines())) <= 80


@pytest.mark.parametrize("output", ["table", "json", "yaml"])
@pytest.mark.parametrize("command", [("plan",), ("explain", "deploy/x"), ("drain", "--each", "region")])
def test_text_from_objects_is_printed_as_text(cli, file, command, output):
    nasty = "[red]:smile:\x1b[2J\x9b\u202e"
    objects = (cluster("a", region=nasty, taints=[{"key": nasty, "effect": "NoSchedule"}]), *app("x", only("a", nasty)))
    result = cli(*command, "-f", file(*objects), "-o", output)
    assert "[red]:smile:" in result.output
    assert result.output.isascii()
    assert "\x1b" not in result.output


def test_a_template_that_cannot_be_read_is_named_with_its_line(cli, file):
    path = file(deployment("default", replicas="many"))
    line = path.read_text().splitlines().index('    "replicas": "many",') + 1
    result = cli("plan", "-f", path)
    assert result.exit_code == 2
    assert f"{path}:{line}: Deployment app: spec.replicas: must be a whole number" in result.stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("plan", "no files were named with -f, and the host cannot be read: kubeconfig"),
        ("plan -f missing.yaml", "missing.yaml: No such file"),
        ("plan --kubeconfig missing.conf", "missing.conf"),
        ("plan --base examples --kubeconfig missing.conf", "only one state"),
        ("plan -f examples --delete eu-1", "is not KIND/NAME"),
        ("plan -f examples --delete cluster/eu1", "did you mean eu-1?"),
        ("explain deplyment/web -f examples", "did you mean deployment?"),
        ("explain deploy/web -f examples --cluster mars", "there is no cluster 'mars'"),
        ("explain deploy/web -n other -f tests/data/snapshot-v1.json", "try -n default"),
        ("drain -f examples", "name the clusters"),
        ("drain -f examples -l tier=gold", "no cluster matches tier=gold"),
        ("drain -f examples -l =", "cannot read '='"),
        ("drain -f examples --field-selector regoin=asia", "did you mean region?"),
        ("capacity -f examples --like eu1", "did you mean eu-1?"),
        ("plugins --plugins=Nope", "unknown plugin 'Nope'"),
    ],
)
def test_bad_input_is_named(cli, args, message):
    result = cli(*args.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("args", [["--help"], ["--version"], ["plan", "-f", "examples"]])
def test_neither_kopf_nor_kubernetes_is_imported(cli, args):
    done = subprocess.run([sys.executable, "-Ximporttime", "-m", "karmada_py", *args], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, imported & {"click", "kopf", "kubernetes"}) == (0, {"click"})


def test_a_field_with_no_effect_gets_a_warning(cli, file):
    preferred = {"preferredClusterAffinities": [{"weight": 1, "preference": {"clusterNames": ["a"]}}]}
    result = cli("plan", "-f", file(*A_AND_B, *app("web", DUPLICATED | preferred)))
    assert "PropagationPolicy default/web: preferredClusterAffinities has no effect" in result.stderr


def test_a_cluster_written_without_pod_slots_gets_a_note(cli, file):
    slotless = cluster("a", summary={"allocatable": {"cpu": "64"}})
    result = cli("plan", "-f", file(slotless, cluster("b"), *app("web", DYNAMIC)))
    assert "a Cluster whose allocatable lists no pods has room for no replica: a\n" in result.stderr


def test_a_config_among_the_files_is_passed_over(cli):
    result = cli("plan", "-f", "examples", "-f", "examples/config")
    assert result.exit_code == 0
    assert "profiles.yaml: not applied; to use an OperatorConfig, name it with --config" in result.stderr


def test_files_can_be_listed_with_commas(cli):
    result = cli("plan", "-f", "examples/clusters.yaml,examples/web.yaml", "-o", "json")
    assert planned(result) == {"web": {"eu-1": 4, "us-1": 2}}


@pytest.mark.parametrize("flags", [("-f", ""), ("-f", "examples,"), ("-f", "examples", "--config", "")])
def test_an_empty_file_name_is_called_that(cli, flags):
    result = cli("plan", *flags)
    assert (result.exit_code, result.stderr) == (2, "Error: a file name is empty\n")
