"""The commands, given the guide's ResourceInterpreterCustomization."""

import re

import pytest
import yaml

from tests.support.answers import planned, words
from tests.support.builders import cluster
from tests.support.harness import ROOT


@pytest.fixture
def guide():
    text = (ROOT / "docs/guides/custom-kinds.md").read_text()
    return [yaml.safe_load(block) for block in re.findall(r"```yaml\n(.*?)```", text, re.S)]


def test_plan_divides_by_the_scripts_and_names_the_line_that_fails(cli, file, guide):
    clusters = cluster("a", 10), cluster("b", 10)
    for each in clusters:
        del each["status"]["apiEnablements"]
    objects = *clusters, *guide
    assert planned(cli("plan", "-f", file(*objects), "-o", "json")) == {"cows": {"a": 3, "b": 3}}

    del guide[2]["spec"]
    result = cli("plan", "-f", file(*objects))
    assert result.exit_code == 2
    assert "the replicaResource script of herd failed: line 3:" in words(result.output)


def test_interpret_runs_a_script_and_checks_its_syntax(cli, file, guide):
    _, scripts, herd, _ = guide
    case = {"operation": "InterpretReplica", "desiredObj": herd, "output": {"replica": 6}}
    path = file(scripts, case)
    assert cli("interpret", "-f", path, "--test", path).output == "1 passed, 0 failed\n"

    scripts["spec"]["customizations"]["retention"] = {"luaScript": "function Retain("}
    result = cli("interpret", "-f", file(scripts), "--check")
    assert result.exit_code == 2
    assert "retention.luaScript: line 1:" in words(result.output)
