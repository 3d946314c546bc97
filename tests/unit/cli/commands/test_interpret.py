import pytest
import yaml

POD = {"spec": {"containers": [{"name": "a", "resources": {"requests": {"cpu": "500m"}}, "envFrom": []}]}}
WEB = {"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": 3, "template": POD}}
CACHE = {"apiVersion": "example.io/v1", "kind": "Cache", "spec": {"size": 4, "shards": 2}}
SCALE = {"name": "v1", "subresources": {"scale": {"specReplicasPath": ".spec.shards"}}}
CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "spec": {"group": "example.io", "names": {"kind": "Cache"}, "versions": [SCALE]},
}


def results(result):
    assert result.exit_code == 0, result.output
    return list(yaml.safe_load_all(result.stdout))


def test_the_first_link_that_knows_an_operation_is_named(cli, file):
    def ask(obj, *flags):
        result = cli("interpret", "--operation", "interpretReplica", "--desired-file", file(obj), *flags)
        return result.stdout.splitlines()[0].partition(" by ")[2], results(result)[0]

    config = file({"customKinds": [{"group": "example.io", "kind": "Cache", "replicas": ".spec.size"}]})
    assert ask(WEB) == ("the built-in rules", 3)
    assert ask(CACHE) == ("no link, so this is the default", 0)
    assert ask(CACHE, "-f", file(CRD)) == ("the CRD's scale subresource", 2)
    assert ask(CACHE, "-f", file(CRD), "--config", config) == ("the config's customKinds", 4)
    whole = file({"customKinds": [{"group": "example.io", "kind": "Cache", "divisible": False}]})
    assert ask(CACHE, "-f", file(CRD), "--config", whole) == ("the config's customKinds", 0)


def test_replicas_are_revised_and_statuses_summed(cli, file):
    web = ("--desired-file", file(WEB))
    [revised] = results(cli("interpret", "--operation", "ReviseReplica", *web, "--desired-replica", 0))
    assert revised["spec"]["replicas"] == 0
    items = file(*({"clusterName": name, "status": {"readyReplicas": n}} for name, n in (("a", 1), ("b", 2))))
    [summed] = results(cli("interpret", "--operation", "AggregateStatus", *web, "--status-file", items))
    assert summed["status"]["readyReplicas"] == 3


def test_cases_compare_quantities_by_value_and_skip_what_is_excluded(cli, file):
    replicas = {"operation": "InterpretReplica", "desiredObj": WEB}
    cases = file(
        replicas | {"output": {"requires": {"resourceRequest": {"cpu": 0.5}, "nodeClaim": {}}}},
        {"operation": "ReviseReplica", "desiredObj": WEB, "inputReplicas": 1}
        | {"output": {"revised": WEB | {"spec": {"replicas": 1, "template": "{{EXCLUDE}}"}}}},
        {"operation": "AggregateStatus", "desiredObj": CACHE, "output": {"aggregatedStatus": CACHE}},
        {"operation": "InterpretDependency", "desiredObj": WEB, "output": {"dependencies": []}},
    )
    result = cli("interpret", "--test", cases)
    assert (result.exit_code, result.stdout) == (0, "4 passed, 0 failed\n")


def test_each_difference_is_printed_and_fails_the_run(cli, file):
    output = {"replica": 2, "requires": {"resourceRequest": {"cpu": "1"}}, "healthy": True}
    cases = file(
        {"name": "wrong", "operation": "InterpretReplica", "desiredObj": WEB, "output": output},
        {"operation": "Retain", "desiredObj": WEB},
    )
    result = cli("interpret", "--test", cases.parent)
    lines = result.stdout.splitlines()
    assert result.exit_code == 1
    assert lines[:5] == [
        f"FAIL {cases}:1: InterpretReplica: wrong",
        "  replica: expected 2, got 3",
        '  requires.resourceRequest.cpu: expected "1", got "500m"',
        "  healthy: InterpretReplica gave only replica, requires",
        "  answered by the built-in rules",
    ]
    assert lines[-2:] == ["  it needs both a desired and an observed object", "0 passed, 2 failed"]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"operation": "Retain", "outptu": {}}, "outptu: unknown field"),
        ({"operation": "Prune"}, "operation: must be one of"),
        ({"operation": "Retain", "desiredObj": {"kind": "Cache"}}, "apiVersion: is required"),
        (WEB, "no test cases found"),
    ],
)
def test_a_malformed_case_is_bad_input(cli, file, case, message):
    result = cli("interpret", "--test", file(case))
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
