import sys

import pytest

from karmada_py.cli.errors import BadInput
from karmada_py.cli.settings import load_config
from karmada_py.engine.framework.plugin import FilterPlugin, ScorePlugin
from karmada_py.engine.plugins.registry import BadProfile, build_profiles
from karmada_py.engine.scheduler.snapshot import Snapshot
from tests.support.builders import AGGREGATED, cluster, where
from tests.support.harness import ROOT
from tests.support.scheduling import changed, filtering, fleet_of, place, refusal, scoring, workload

EXAMPLES = ROOT / "examples"


def plugins_of(config, name="default-scheduler"):
    profile = build_profiles(config)[name]
    return [each.name for each in profile.filters], {each.name: each.weight for each in profile.scorers}


def test_a_score_can_be_off_while_its_filter_stays_on():
    fleet = fleet_of(cluster("a"), plugins={"score": {"disabled": [{"name": "ClusterAffinity"}]}})
    assert "ClusterAffinity" not in [each.name for each in fleet.profiles["default-scheduler"].scorers]
    assert refusal(workload(where(env="prod")), fleet)[0] == "NoClusterFit"


def test_the_plugins_flag_has_karmadas_syntax():
    assert plugins_of(load_config(None, plugins="*")) == plugins_of(load_config(None))
    assert plugins_of(load_config(None, plugins="APIEnablement,ClusterLocality")) == (
        ["APIEnablement"],
        {"ClusterLocality": 1},
    )
    assert plugins_of(load_config(None, plugins="-ClusterAffinity")) == ([], {})
    filters, scorers = plugins_of(load_config(None, plugins="-ClusterAffinity,*,ResourceFit"))
    assert ("ClusterAffinity" in [*filters, *scorers], filters[-1]) == (False, "ResourceFit")
    with pytest.raises(BadInput, match="--plugins: unknown plugin 'TaintTolerations'; did you mean TaintToleration"):
        load_config(None, plugins="*,-TaintTolerations")


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        (filtering("Nothing"), "unknown plugin 'Nothing'; the known ones are APIEnablement, "),
        (filtering("LeastAllocated"), "LeastAllocated is not a filter plugin"),
        (filtering("no.such.module:Plugin"), "cannot import plugin no.such.module:Plugin: ModuleNotFoundError"),
        (filtering("json:loads"), "json:loads is neither a FilterPlugin nor a ScorePlugin"),
        ({"plugins": {"filter": {"enabled": [{"name": "ResourceFit", "weight": 2}]}}}, "only a score can have"),
        (scoring("ClusterProperty"), "args of ClusterProperty: .*give either label or annotation"),
        (scoring("LeastAllocated", resource={}), "args of LeastAllocated: resource: unknown field"),
    ],
)
def test_a_mistake_in_a_profile_is_named(profile, words):
    with pytest.raises(BadProfile, match=f"^profile default-scheduler: .*{words}"):
        fleet_of(**profile)


def test_the_scheduler_name_flag_names_the_profile_that_has_no_name():
    assert list(build_profiles(load_config(None, scheduler_name="mine"))) == ["mine"]
    with pytest.raises(BadInput, match="no profile is called mine; the config has default-scheduler, cheapest"):
        load_config(EXAMPLES / "config/profiles.yaml", scheduler_name="mine")


def test_the_example_profiles_are_chosen_by_scheduler_name():
    prices = {"a": "9", "b": "2"}
    fleet = Snapshot(load_config(EXAMPLES / "config/profiles.yaml"))
    changed(fleet, *(cluster(name, annotations={"example.com/cost": cost}) for name, cost in prices.items()))
    assert place(workload(AGGREGATED, schedulerName="cheapest"), fleet) == {"b": 2}


@pytest.fixture
def example_plugin(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "plugins")
    yield
    sys.modules.pop("residency", None)


@pytest.mark.usefixtures("example_plugin")
def test_the_example_plugin_is_found_by_import_path():
    fleet = Snapshot(load_config(EXAMPLES / "plugins/config.yaml"))
    changed(fleet, cluster("a", region="us-east"), cluster("b", region="eu-west"))
    assert place(workload({}, namespace="payroll"), fleet) == {"b": 2}
    assert place(workload({}, namespace="shop"), fleet) == {"a": 2, "b": 2}


@pytest.mark.usefixtures("example_plugin")
def test_the_example_plugin_is_found_by_entry_point(tmp_path, monkeypatch):
    (installed := tmp_path / "residency-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: residency\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text("[karmada_py.plugins]\nResidency = residency:Residency\n")
    monkeypatch.syspath_prepend(tmp_path)
    settings = {"pluginConfig": [{"name": "Residency", "args": {"regions": {"default": ["eu"]}}}]}
    fleet = fleet_of(cluster("a"), **filtering("Residency"), **settings)
    assert refusal(workload({}), fleet)[1] == "0/1 clusters fit: 1 is outside the namespace's regions"


class Faulty(FilterPlugin, ScorePlugin):
    answer = None

    def applies_to(self, request):
        return request.key.name.startswith("unlucky")

    def filter(self, request, candidates):
        return self.answer()

    score = filter


@pytest.mark.parametrize(
    ("point", "answer", "words"),
    [
        (filtering, lambda: 1 / 0, "raised ZeroDivisionError: division by zero"),
        (filtering, sys.exit, "raised SystemExit"),
        (filtering, lambda: None, "must answer with true or false for each of 2 clusters, but gave None"),
        (filtering, lambda: [True], "must answer with true or false for each of 2 clusters, but gave [True]"),
        (filtering, lambda: [1, 0], "must answer with true or false"),
        (scoring, lambda: ["1", "2"], "must answer with a number"),
        (scoring, lambda: [0, 101], "gave the score 101, which is not between 0 and 100"),
        (scoring, lambda: [0, float("nan")], "gave the score nan"),
    ],
)
def test_a_faulty_plugin_fails_only_its_binding_and_is_named(point, answer, words, monkeypatch):
    monkeypatch.setattr(Faulty, "answer", staticmethod(answer))
    name = f"{__name__}:Faulty"
    fleet = fleet_of(cluster("a"), cluster("b"), **point(name))
    reason, message = refusal(workload(AGGREGATED, name="unlucky", running={"a": 1}), fleet)
    assert reason == "SchedulerError"
    assert message.startswith(f"plugin {name} {words}")
    assert place(workload(AGGREGATED), fleet) == {"a": 2}


@pytest.mark.parametrize(
    ("preference", "said"),
    [
        ({"clusterName": ["a"]}, r"\[0\].preference.clusterName: unknown field; did you mean clusterNames\?"),
        ({"fieldSelector": {"matchExpressions": [{"key": "regoin", "operator": "In"}]}}, "provider, region or zone"),
        ({"labelSelector": {"matchExpressions": [{"key": "a", "operator": "in"}]}}, "labelSelector: matches nothing"),
    ],
)
def test_preferences_in_a_profile_are_checked_like_those_in_a_policy(preference, said):
    with pytest.raises(BadProfile, match=said):
        fleet_of(**scoring("ClusterAffinity", preferredClusterAffinities=[{"weight": 1, "preference": preference}]))
