"""Kinds with a `scale` subresource that must not be divided, and what `plan` says of a CRD that it was not given."""

import json

import pytest

from karmada_py.api.binding import ResourceBinding
from karmada_py.engine.delivery.planning import DeliveryInput, plan
from karmada_py.workloads.interpreter.chain import Interpreter
from karmada_py.workloads.template_reader import read_template
from tests.support.answers import planned, words
from tests.support.builders import DUPLICATED, EVEN, cluster, policy, widget_crd
from tests.support.builders.works import NOW, destination

ALERTMANAGER, WIDGET = ("monitoring.coreos.com", "Alertmanager"), ("example.io", "Widget")


def objects(group, kind, placement=EVEN):
    api = {"apiVersion": f"{group}/v1", "kind": kind}
    metadata = {"name": "main", "namespace": "default", "uid": "1"}
    clusters = (cluster(name, apis={api["apiVersion"]: [kind]}) for name in "ab")
    return api | {"metadata": metadata, "spec": {"size": 4}}, policy("default", placement, select=api), *clusters


def config(group, kind, divisible):
    return {"customKinds": [{"group": group, "kind": kind, "divisible": divisible}]}


def written_counts(result):
    """The count that delivery puts in each member's Alertmanager; None leaves the template's own."""
    interpreter = Interpreter()
    interpreter.learn(widget_crd(*ALERTMANAGER))
    template = read_template(objects(*ALERTMANAGER)[0], interpreter, keep_manifest=True)
    binding = ResourceBinding.model_validate(json.loads(result.stdout)["items"][0])
    given = DeliveryInput(template, interpreter.rule_of(template), binding, {}, {}, frozenset(), destination, NOW)
    return {name: work.replicas for name, work in plan(given).desired.items()}


@pytest.mark.parametrize(
    ("kind", "divisible", "share"),
    [(ALERTMANAGER, None, 0), (ALERTMANAGER, True, 2), (WIDGET, None, 2), (WIDGET, False, 0)],
)
def test_a_rule_says_whether_a_kind_is_divided(cli, file, kind, divisible, share):
    files = ("-f", file(widget_crd(*kind), *objects(*kind)), "--config", file(config(*kind, divisible)))
    assert planned(cli("plan", *files, "-o", "json")) == {"main": {"a": share, "b": share}}


def test_a_new_object_is_delivered_whole(cli, file):
    result = cli("plan", "-f", file(widget_crd(*ALERTMANAGER), *objects(*ALERTMANAGER)), "-o", "json")
    assert (written_counts(result), result.stderr) == ({"a": None, "b": None}, "")


def test_what_is_already_divided_keeps_its_shares(cli, file):
    files = ("-f", file(widget_crd(*ALERTMANAGER), *objects(*ALERTMANAGER)), "-o", "json")
    before = cli("plan", *files, "--config", file(config(*ALERTMANAGER, True)))
    after = cli("plan", *files, "-f", file(json.loads(before.stdout)))
    assert written_counts(after) == {"a": 2, "b": 2}
    assert "should not be divided, but it already was" in words(after.stderr)


@pytest.mark.parametrize(
    ("given", "is_noted"),
    [
        (objects(*WIDGET), True),
        (objects(*WIDGET, DUPLICATED), False),
        ((*objects(*WIDGET), widget_crd(*WIDGET, scale=False)), False),
        (objects(*ALERTMANAGER), False),
        (objects("argoproj.io", "Rollout"), False),
    ],
)
def test_a_missing_crd_is_noted_where_it_could_change_the_plan(cli, file, given, is_noted):
    result = cli("plan", "-f", file(*given))
    assert (result.exit_code, "no CRD was given for" in words(result.stderr)) == (0, is_noted)
