import json

import pytest

from tests.support.answers import planned
from tests.support.builders import deployment
from tests.support.harness import ROOT

# Written by the first release. It must never be written again: add a file for each new version.
VERSION_1 = ROOT / "tests/data/snapshot-v1.json"


@pytest.mark.parametrize("flag", ["-f", "--base"])
def test_the_first_format_still_opens_and_takes_changes(cli, file, flag):
    assert "4 workloads: 4 unchanged." in cli("plan", flag, VERSION_1).stdout
    result = cli("plan", flag, VERSION_1, "-f", file(deployment("default", "web", 9)), "-o", "json")
    assert planned(result)["web"] == {"eu-1": 6, "us-1": 3}


def test_time_stands_still_so_reservations_are_as_they_were(cli):
    answer = json.loads(cli("explain", "deploy/web", "--cluster", "eu-1", "-f", VERSION_1, "-o", "json").stdout)
    # Of 24 free CPUs, 6 are reserved, web's own 2 among them. A replica needs half a CPU.
    assert answer["attempts"][0]["clusters"][0]["room"] == 36 + 4


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"formatVersion": 2}, "formatVersion: is 2, but this release reads up to 1"),
        ({"takenAt": "yesterday"}, "takenAt: "),
        ({"objects": [{"kind": "Cluster"}]}, "objects[0].apiVersion: is required"),
    ],
)
def test_a_newer_or_damaged_snapshot_is_refused(cli, file, damage, message):
    result = cli("plan", "-f", file(json.loads(VERSION_1.read_text()) | damage))
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_one_unreadable_object_affects_only_itself(cli, file):
    saved = json.loads(VERSION_1.read_text())
    saved["objects"].append(deployment("default", "broken", replicas=-1))
    result = cli("plan", "-f", file(saved))
    assert (result.exit_code, "4 unchanged" in result.stdout) == (0, True)
    assert "Deployment default/broken is left out: spec.replicas: must be between" in result.stderr
