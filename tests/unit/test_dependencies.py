"""pyproject.toml names every library that the package imports, and constraints.txt pins a version that it allows."""

import ast
import sys
import tomllib
from collections import defaultdict
from importlib.metadata import distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.harness import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]


def by_name(lines):
    return {canonicalize_name(each.name): each for each in map(Requirement, lines)}


def imported():
    for path in ROOT.glob("karmada_py/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def providers():
    """The distribution of each module. Going by the top-level name would not do: many share `opentelemetry`."""
    found = defaultdict(set)
    for distribution in distributions():
        name = canonicalize_name(distribution.name)
        for line in (distribution.read_text("RECORD") or "").splitlines():
            if (path := line.partition(",")[0]).endswith(".py"):
                found[path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")].add(name)
    return found


def test_every_library_that_is_imported_is_declared():
    declared, provided = by_name(PROJECT["dependencies"] + EXTRAS["sandbox"]).keys(), providers()
    undeclared = {}
    for name in set(imported()):
        if name.partition(".")[0] not in {*sys.stdlib_module_names, "karmada_py"}:
            module = name
            while module and module not in provided:
                module = module.rpartition(".")[0]
            if not provided[module] & declared:
                undeclared[name] = provided[module]
    assert undeclared == {}


def test_every_requirement_is_pinned_to_a_version_that_it_allows():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pinned = by_name(line for line in lines if not line.startswith("#"))
    required = by_name(PROJECT["dependencies"] + EXTRAS["sandbox"] + EXTRAS["dev"])
    del required["karmada-py"]
    for name, requirement in required.items():
        (pin,) = pinned[name].specifier
        assert requirement.specifier.contains(pin.version, prereleases=True), name
