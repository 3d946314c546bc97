"""Taking over from karmada-scheduler: its command line, its lease, and the placements that it leaves."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

from aiohttp import web

from karmada_py.api import keys
from karmada_py.sandbox.process import clean_environment
from tests.support.builders import DUPLICATED, in_order, spread
from tests.support.harness import condition, eventually, until
from tests.support.proxy import FaultyProxy
from tests.support.stages.karmada import DYNAMIC, EVEN

SCHEDULER = "--controllers=scheduler"
SECOND = timedelta(seconds=1)
FROM_ITS_MANIFEST = (
    "--enable-scheduler-estimator=true",
    "--scheduler-estimator-ca-file=/etc/karmada/pki/ca.crt",
    "--feature-gates=AllAlpha=true,AllBeta=true",
    "--logging-format=json",
    "--v=4",
)


def preview(karmada):
    command = [sys.executable, "-m", "karmada_py", "plan", "--scheduler-only", "-o", "json"]
    done = subprocess.run(
        [*command, f"--kubeconfig={karmada.plane.kubeconfig}"], capture_output=True, env=clean_environment()
    )
    assert done.stdout, done.stderr
    return outcomes(karmada, json.loads(done.stdout)["items"])


def outcomes(karmada, bindings):
    return {
        binding["spec"]["resource"]["name"]: (karmada.targets(binding), condition(binding, "Scheduled")["reason"])
        for binding in bindings
    }


def test_a_switch_waits_for_the_lease_and_makes_only_the_repairs_that_plan_shows(karmada, plane, start_operator):
    terms = in_order(first={"clusterNames": [karmada.full("a")]}, second={"clusterNames": [karmada.full("b")]})
    first_rack, everywhere = karmada.where(rack="one"), dict.fromkeys("abc", 2)
    untouched = [
        karmada.bind("copies", DUPLICATED, on=everywhere),
        karmada.bind("lopsided", DYNAMIC, 9, on={"c": 9}),
        karmada.bind("second-choice", DYNAMIC | terms, on={"b": 2}, term="second"),
        karmada.bind("idle", DYNAMIC, 0, on={}),
        karmada.bind("idle-copies", DUPLICATED, 0, on={}),
        karmada.bind("settings", {}, 0, on=dict.fromkeys("abc", 0), kind="ConfigMap"),
        karmada.bind("theirs", EVEN | first_rack, on={"c": 2}, schedulerName="another"),
        plane.patch(
            karmada.bind("abandoned", DUPLICATED, on={"a": 2}), {"metadata": {"labels": {keys.POLICY_ID: None}}}
        ),
    ]
    finished = karmada.bind("done", EVEN | first_rack, on={"c": 2}, kind="Job", status=karmada.completed("c"))
    karmada.bind("strayed", EVEN | first_rack, 4, on={"a": 2, "c": 2})
    karmada.bind("one-rack", DUPLICATED | spread(rack=(1, 1)), on=everywhere)
    karmada.bind("database", EVEN | first_rack, on={"c": 2}, kind="StatefulSet")
    karmada.bind("busy", EVEN | first_rack, on={"a": 1, "c": 1}, kind="Job", status=karmada.completed("a"))
    karmada.bind("typo", DYNAMIC | karmada.where(rack="none"), 0, on={})
    # There is room for only one of these repairs, and a scheduler that starts takes them by name, not by age.
    karmada.cluster("small", cpu=2, labels={"stage": "elsewhere"})
    older = karmada.bind("race-z", DYNAMIC | karmada.only("small"), on={"c": 2})
    eventually(lambda: datetime.now(UTC) - datetime.fromisoformat(older["metadata"]["creationTimestamp"]) > SECOND)
    karmada.bind("race-a", DYNAMIC | karmada.only("small"), on={"c": 2})
    # Our detector would follow these, and Karmada's has not yet.
    karmada.policy(EVEN, select={"name": "lopsided"})
    karmada.app("lopsided", 12)
    before = outcomes(karmada, karmada.bindings())
    expected = before | {
        "strayed": ({"a": 2, "b": 2}, "Success"),
        "one-rack": ({"a": 2, "b": 2}, "Success"),
        "typo": ({}, "NoClusterFit"),
        "race-a": ({"small": 2}, "Success"),
        "race-z": ({"c": 2}, "Unschedulable"),
        "database": ({"c": 2}, "NeedsAttention"),
        "busy": ({"a": 1, "c": 1}, "NeedsAttention"),
    }
    assert preview(karmada) == expected

    lease = karmada.hold_lease("karmada-scheduler")
    operator = start_operator(
        SCHEDULER, "--leader-elect=true", f"--leader-elect-resource-namespace={karmada.namespace}", *FROM_ITS_MANIFEST
    )
    eventually(lambda: "is held by karmada" in operator.log())
    karmada.stays(lambda: outcomes(karmada, karmada.bindings()), before)
    plane.patch(lease, {"spec": {"holderIdentity": ""}})

    eventually(lambda: outcomes(karmada, karmada.bindings()), expected)
    karmada.stays(lambda: [plane.get(binding) for binding in untouched], untouched)
    assert plane.get(finished)["spec"] == finished["spec"]
    warnings = [line["message"] for line in map(json.loads, operator.log().splitlines()) if line["level"] != "info"]
    assert [warning.partition(" no effect: ")[0] for warning in warnings] == [
        "--enable-scheduler-estimator, --scheduler-estimator-ca-file have",
        "--feature-gates has",
    ]


def test_our_other_controllers_do_not_start_by_default_beside_karmadas(karmada, start_operator):
    karmada.hold_lease("karmada-controller-manager")
    operator = start_operator(f"--leader-elect-resource-namespace={karmada.namespace}", wait=False)
    assert operator.process.wait() == 2
    [line] = operator.log().splitlines()
    assert "pass --controllers=scheduler" in line

    karmada.hold_lease("karmada-controller-manager", renewed=datetime.now(UTC) - timedelta(hours=2))
    operator.start()
    assert operator.probe("/readyz") == 200


def test_another_scheduler_name_on_karmadas_lease_gets_a_warning(karmada, start_operator):
    lease = ("--leader-elect", f"--leader-elect-resource-namespace={karmada.namespace}")
    operator = start_operator(SCHEDULER, "--scheduler-name=python", *lease)
    assert "set --leader-elect-resource-name" in operator.log()


async def test_a_refusal_by_karmadas_quota_webhook_says_so_and_is_tried_again(karmada, plane, start_operator):
    def quota(request):
        if request.method == "PATCH" and request.path.endswith("/app-deployment"):
            status = {"kind": "Status", "code": 403, "reason": "QuotaExceeded", "message": "cpu is over the limit"}
            return web.json_response(status, status=403)
        return None

    binding = karmada.bind("app", EVEN, 3)
    async with FaultyProxy(plane) as proxy:
        proxy.intercept = quota
        start_operator(SCHEDULER, f"--master={proxy.url}", wait=False)
        await until(lambda: condition(plane.get(binding), "Scheduled").get("reason"), "QuotaExceeded")
        assert "cpu is over the limit" in condition(plane.get(binding), "Scheduled")["message"]

        proxy.intercept = lambda request: None
        await until(lambda: karmada.targets(plane.get(binding)), dict.fromkeys("abc", 1))
