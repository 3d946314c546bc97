"""`make image` and the files that it gives to the builder. No image is built: the builders here are shell scripts."""

import re
import shutil
import subprocess
import tomllib

import pytest

from karmada_py import __version__
from tests.support.harness import ROOT


def make_image(folder, builders, *variables):
    for name in ("make", "sed", "echo"):
        (folder / name).symlink_to(shutil.which(name))
    for name, has_engine in builders.items():
        (folder / name).write_text(f'#!/bin/sh\n[ "$1" != info ] || exit {int(not has_engine)}\necho {name} "$@"\n')
        (folder / name).chmod(0o755)
    command = ["make", "--silent", "image", *variables]
    return subprocess.run(command, cwd=ROOT, env={"PATH": str(folder)}, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("builders", "chosen"),
    [
        ({"docker": True, "podman": True, "buildah": True}, "docker"),
        ({"docker": False, "podman": True, "buildah": True}, "podman"),
        ({"buildah": True}, "buildah"),
    ],
)
def test_the_first_builder_that_works_is_used(tmp_path, builders, chosen):
    done = make_image(tmp_path, builders, "IMAGE=example.com/app")
    assert done.stdout == f"{chosen} build --file operator/Dockerfile --tag example.com/app:{__version__} .\n"


def test_without_a_builder_it_says_what_to_install(tmp_path):
    done = make_image(tmp_path, {"docker": False})
    assert done.returncode
    assert "install Podman or Buildah, or start a Docker engine" in done.stderr


def test_the_builder_gets_every_folder_that_goes_into_the_wheel():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    folders = {*wheel["packages"], *wheel["force-include"]}
    links = (path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_symlink())
    needed = folders | {str(link.resolve().relative_to(ROOT.resolve())) for link in links}
    assert needed <= set(re.findall(r"^COPY (\S+) \1$", (ROOT / "operator/Dockerfile").read_text(), re.MULTILINE))
    assert needed <= set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
