import gzip
import json

import pytest

from karmada_py.api import keys
from karmada_py.api.quantity import Quantity
from tests.support.harness import ROOT, condition

FILES = sorted((ROOT / "tests/data/karmada-cases").glob("*.json.gz"))


def read(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def in_millis(request):
    return {name: Quantity.parse(str(amount)).milli_value for name, amount in request.items()}


def facts(binding):
    spec, notes = binding["spec"], binding["metadata"].get("annotations", {})
    return {
        "scheduled": condition(binding, "Scheduled").get("status") == "True",
        "clusters": {target["name"]: target.get("replicas", 0) for target in spec.get("clusters", [])},
        "replicas": spec.get("replicas", 0),
        "affinity": binding.get("status", {}).get("schedulerObservingAffinityName"),
        "policy": notes.get(keys.POLICY_NAME) or notes.get(keys.CLUSTER_POLICY_NAME),
        "request": in_millis(spec.get("replicaRequirements", {}).get("resourceRequest", {})),
    }


def test_no_recorded_case_is_missing():
    assert sum(len(read(path)["expected"]) for path in FILES) == 1615


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name.removesuffix(".json.gz"))
def test_plan_gives_karmadas_answers(cli, path):
    cases = read(path)
    result = cli("plan", "-f", "-", "--independent", "-o", "json", input=json.dumps(cases["input"]))
    bindings = {"{namespace}/{name}".format(**item["metadata"]): item for item in json.loads(result.stdout)["items"]}
    for key, case in cases["expected"].items():
        want = case["want"]
        if want is None:
            assert key not in bindings
            continue
        if "request" in want:
            want["request"] = in_millis(want["request"])
        got = facts(bindings[key])
        assert {name: got[name] for name in want} == want, (key, case["tags"])
