"""The manual stays true to the program."""

import re

import pytest
import yaml

from hack import references
from karmada_py.api.config import OperatorConfig
from karmada_py.app import setup
from karmada_py.engine.plugins import BUILT_IN, DEFAULTS
from karmada_py.engine.plugins.registry import build_profiles
from tests.support.harness import ROOT
from tests.support.manual import PAGES, blocks, page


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


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_source_path_exists(path):
    """A path starts at the repository's root, at the package or at the chart."""
    named = re.findall(r"`((?:[\w-]+/)+(?:[\w-]+\.\w+)?)`", PAGES[path])
    named += re.findall(r"(?<![\w/])(?:karmada_py|tests|hack|examples|operator)/[\w./-]*\w", PAGES[path])
    roots = (ROOT, ROOT / "karmada_py", ROOT / "operator/chart")
    assert [name for name in named if not any((root / name).exists() for root in roots)] == []


def test_the_generated_pages_are_current():
    stale = [name for name, text in references.pages().items() if PAGES.get(references.FOLDER / name) != text]
    assert stale == [], "run `make generate`"


def test_every_controller_is_listed():
    assert sorted(re.findall(r"^\| `([\w-]+)` \|", page("controllers"), re.MULTILINE)) == sorted(setup.NAMES)


def test_every_plugin_is_listed_with_its_default():
    listed = dict(re.findall(r"^\| `(\w+)` \| (on|off) ", page("plugins"), re.MULTILINE))
    assert listed == {name: "on" if name in DEFAULTS else "off" for name in BUILT_IN}


@pytest.mark.parametrize(
    ("name", "language", "examples"),
    [
        ("README", "yaml", ["web.yaml"]),
        ("plugins", "python", ["plugins/home_region.py", "plugins/residency.py"]),
        ("plugins", "yaml", ["plugins/home-region.yaml"]),
    ],
)
def test_the_code_shown_is_the_example(name, language, examples):
    for shown, example in zip(blocks(page(name), language), examples, strict=True):
        assert (ROOT / "examples" / example).read_text().endswith(shown)


@pytest.mark.parametrize("name", ["configuration", "extenders"])
def test_the_config_shown_works(name):
    (shown,) = blocks(page(name), "yaml")
    assert "default-scheduler" in build_profiles(OperatorConfig.model_validate(yaml.safe_load(shown)))
