"""The manual stays true to the program."""

import re

import pytest
import yaml

from karmada_py.api.config import DetectorSettings, OperatorConfig, ProfileSettings
from karmada_py.api.config.extenders import Extender
from karmada_py.app import setup
from karmada_py.cli.commands import run
from karmada_py.engine.plugins import BUILT_IN, DEFAULTS
from karmada_py.engine.plugins.registry import build_profiles
from tests.support.harness import ROOT

PAGES = {path: path.read_text() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}


def page(name):
    (text,) = (text for path, text in PAGES.items() if path.stem == name)
    return text


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[path]):
        linked = (path.parent / target).resolve() if target else path
        assert linked.exists(), target
        assert not anchor or anchor in anchors(PAGES[linked]), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert [path.name for path in others if f"({path.relative_to(ROOT)})" not in PAGES[readme]] == []


def test_the_readme_installs_by_the_steps_that_are_tested():
    (steps,) = (block for block in blocks(PAGES[ROOT / "README.md"], "sh") if "helm install" in block)
    assert steps in blocks(page("install"), "sh")


def test_every_flag_and_controller_is_described():
    flags = [option.opts for option in run.command.params if not option.hidden]
    assert [names for names in flags if not any(f"`{name}`" in page("configuration") for name in names)] == []
    assert [name for name in setup.NAMES if f"`{name}`" not in page("configuration")] == []


@pytest.mark.parametrize(
    ("model", "name"),
    [
        *((model, "configuration") for model in (OperatorConfig, ProfileSettings, DetectorSettings)),
        (Extender, "extenders"),
    ],
)
def test_every_setting_is_described(model, name):
    fields = {field.alias for field in model.model_fields.values()} - {"apiVersion", "kind"}
    assert [field for field in fields if f"`{field}`" not in page(name)] == []


def test_every_plugin_is_listed_with_its_default():
    listed = dict(re.findall(r"^\| `(\w+)` \| (on|off) ", page("plugins"), re.MULTILINE))
    assert listed == {name: "on" if name in DEFAULTS else "off" for name in BUILT_IN}


def test_the_plugin_shown_is_the_example():
    (shown,) = blocks(page("plugins"), "python")
    assert (ROOT / "examples/plugins/residency.py").read_text().endswith(shown)


@pytest.mark.parametrize("name", ["configuration", "extenders"])
def test_the_config_shown_works(name):
    (shown,) = blocks(page(name), "yaml")
    assert "default-scheduler" in build_profiles(OperatorConfig.model_validate(yaml.safe_load(shown)))
