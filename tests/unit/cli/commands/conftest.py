import gc
import itertools
import json

import pytest
from click.testing import CliRunner

from karmada_py.cli.main import main
from tests.support.harness import ROOT


@pytest.fixture
def cli(monkeypatch):
    """`cli("plan", "-f", ...)` runs a command in this process, from the project's root, at 80 columns."""
    monkeypatch.chdir(ROOT)
    env = {"COLUMNS": "80", "FORCE_COLOR": None, "TTY_COMPATIBLE": None}
    yield lambda *args, input=None: CliRunner(env=env).invoke(main, list(map(str, args)), input, catch_exceptions=False)
    gc.unfreeze()


@pytest.fixture
def file(tmp_path):
    """`file(*objects)` writes them to a new file, and gives its path."""
    numbers = itertools.count()

    def write(*objects):
        path = tmp_path / f"{next(numbers)}.json"
        path.write_text("\n".join(json.dumps(each, indent=2) for each in objects))
        return path

    return write
