import pytest
from pydantic import ValidationError

from karmada_py.api.config import OperatorConfig
from karmada_py.engine.framework.extenders import ExtenderRequest, ExtenderResult, ExtenderState
from karmada_py.engine.scheduler.snapshot import Snapshot
from tests.support.builders import DUPLICATED, DYNAMIC, cluster
from tests.support.scheduling import NOW, changed, edited, rescheduled, workload

FPGA, GPU = "example.com/fpga", "example.com/gpu"


def extender(name, *resources, **settings):
    managed = [{"name": resource} for resource in resources]
    return {"name": name, "urlPrefix": f"http://127.0.0.1/{name}", "managedResources": managed, **settings}


def config_of(*extenders):
    return OperatorConfig.model_validate({"extenders": extenders})


@pytest.mark.parametrize(
    ("requests", "binders"),
    [({GPU: "1"}, ["gpu", "all"]), ({GPU: "1", FPGA: "1"}, ["fpga", "gpu", "all"]), ({GPU: "0"}, ["all"])],
)
def test_only_interested_binders_are_searched_and_the_catch_all_comes_last(requests, binders):
    config = config_of(
        extender("all", bindVerb="bind"),
        extender("advice", GPU, filterVerb="filter"),
        extender("fpga", FPGA, bindVerb="bind"),
        extender("gpu", GPU, bindVerb="bind"),
    )
    assert [each.name for each in ExtenderState(config.extenders, workload({}, requests=requests)).binders] == binders


@pytest.mark.parametrize(
    ("extenders", "words"),
    [
        ([extender("a", GPU, bindVerb="b"), extender("b", FPGA, GPU, bindVerb="b")], f"a and b would both bind {GPU}"),
        ([extender("a", bindVerb="b"), extender("b", bindVerb="b")], "a and b would both bind every workload"),
        ([extender("a", "cpu", filterVerb="f")], "must be an extended resource"),
        ([extender("a")], "give at least one of"),
        ([extender("a", filterVerb="f", urlPrefix="localhost:80")], "must be an http:// or https:// URL"),
        ([extender("a", filterVerb="f", urlPrefix="https://me:secret@127.0.0.1")], "no credentials"),
        ([extender("a", filterVerb="f", enableHTTPS=True)], "need an https:// urlPrefix"),
        ([extender("a", filterVerb="f", httpTimeout="soon")], "must be a duration"),
    ],
)
def test_a_mistake_in_the_extenders_is_named(extenders, words):
    with pytest.raises(ValidationError, match=words):
        config_of(*extenders)


def consulted(wanted, fleet, config, passed):
    """The decision, and the clusters that each question was about."""
    consultation, asked = ExtenderState(config.extenders, wanted), []
    while True:
        try:
            return fleet.decide(wanted, consultation=consultation), asked
        except ExtenderRequest as question:
            asked.append([member.name for member in question.clusters])
            consultation.record(question, ExtenderResult(passed=frozenset(passed)))


def test_an_extender_is_asked_only_when_something_is_placed_and_moves_nothing_by_itself():
    config = config_of(extender("picky", filterVerb="filter"))
    fleet = changed(Snapshot(config), cluster("a"), cluster("b"))
    first, asked = consulted(workload(DYNAMIC), fleet, config, "a")
    assert (first.clusters, asked) == ({"a": 2}, [["a", "b"]])
    placed = first.applied(NOW)
    assert consulted(placed, fleet, config, "b")[1] == []
    assert consulted(edited(placed, replicas=4), fleet, config, "b")[0].clusters == {"a": 3, "b": 1}
    assert consulted(rescheduled(placed), fleet, config, "b")[0].clusters == {"b": 2}


def test_a_duplicated_workload_grows_only_where_the_extender_agrees():
    config = config_of(extender("picky", filterVerb="filter"))
    fleet = changed(Snapshot(config), cluster("a"))
    placed = consulted(workload(DUPLICATED), fleet, config, "a")[0].applied(NOW)
    changed(fleet, cluster("b"), cluster("c"))
    assert consulted(placed, fleet, config, "c")[0].clusters == {"a": 2, "c": 2}
