"""The parts of the demo that need no cluster."""

import threading
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from karmada_py.api.config import OperatorConfig
from karmada_py.cli.demo.control import listening
from karmada_py.cli.demo.examples import Examples
from karmada_py.cli.demo.faults import Faults
from karmada_py.cli.demo.installation import with_quick_probes
from karmada_py.cli.main import main
from karmada_py.cli.settings import load_config
from karmada_py.sandbox.nodes import Kubelets
from tests.support.harness import ROOT


def demo(*args, kubeconfig=None):
    result = CliRunner(env={"KUBECONFIG": kubeconfig and str(kubeconfig), "COLUMNS": "200"}).invoke(
        main, ["demo", *args]
    )
    return result.exit_code, result.output.strip()


@pytest.fixture
def ask(tmp_path_factory):
    """Runs a subcommand against the demo's own server, on members that have no pods."""
    empty = SimpleNamespace(list=lambda *_: [])
    members = {name: SimpleNamespace(name=name, kubelets=Kubelets(empty)) for name in ("a", "b")}
    kubeconfig = tmp_path_factory.mktemp("d") / "kubeconfig"
    with listening(kubeconfig, Faults(members).perform) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield lambda *args: demo(*args, kubeconfig=kubeconfig)
        server.shutdown()


def test_an_image_is_fixed_where_it_was_broken(ask):
    assert ask("break-image", "app:2") == (0, "app:2 cannot be pulled on a, b. Running pods keep running.")
    assert ask("fix-image", "app:2", "--member=a") == (0, "app:2 can be pulled again on a.")
    assert ask("fix-image", "app:3") == (2, "Error: app:3 is not broken on a, b; broken there: app:2")
    assert ask("fix-image", "app:2") == (0, "app:2 can be pulled again on b.")


def test_an_unknown_member_is_refused_before_anything_is_done(ask):
    refusal = (2, "Error: the demo has no member 'c'; its members are a, b")
    assert ask("kill", "c") == refusal
    assert ask("break-image", "app:2", "--member=a", "--member=c") == refusal
    assert ask("fix-image", "app:2")[1].endswith("broken there: nothing")


def test_the_subcommands_need_a_running_demo(tmp_path_factory):
    kubeconfig = tmp_path_factory.mktemp("d") / "kubeconfig"
    for named in (None, kubeconfig):
        status, said = demo("kill", "eu-1", kubeconfig=named)
        assert (status, "names no running demo" in said) == (2, True)
    listening(kubeconfig, None).server_close()
    assert demo("kill", "eu-1", kubeconfig=kubeconfig) == (1, "Error: the demo has stopped")


def test_a_bad_config_is_refused_before_anything_starts(tmp_path):
    (tmp_path / "config.yaml").write_text("membres: {}")
    status, said = demo(f"--config={tmp_path}/config.yaml")
    assert (status, "membres" in said, "Start a host" in said) == (2, True, False)


@pytest.mark.parametrize("folder", ["admission/config", "config/profiles", "extenders/config"])
def test_a_config_is_kept_whole_beside_the_quick_probes(folder):
    config = load_config(ROOT / "examples" / f"{folder}.yaml")
    quick = with_quick_probes(config)
    assert quick.members.failure_threshold_seconds == 3
    assert quick.replace(members=config.members).model_dump() == config.model_dump()


def test_the_examples_go_to_a_profile_that_the_config_has():
    def schedulers(*names):
        config = OperatorConfig.model_validate({"profiles": [{"schedulerName": name} for name in names]})
        policies = Examples.load().served_by(config).policies
        return {each["spec"].get("schedulerName", "default-scheduler") for each in policies}

    assert schedulers("mine", "") == {"default-scheduler"}
    assert schedulers("mine", "other") == {"mine"}
