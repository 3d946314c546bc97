"""Runs the health checks that we ship for Argo CD."""

import json
import subprocess

import yaml

from tests.support.harness import ROOT
from tests.support.sandbox.programs import program


def argo_health(obj):
    """The verdict of operator/argocd/health.yaml, with no more of Lua's library than Argo CD opens by default."""
    scripts = yaml.safe_load((ROOT / "operator" / "argocd" / "health.yaml").read_text())["data"]
    script = scripts[f"resource.customizations.health.{obj['apiVersion'].split('/')[0]}_{obj['kind']}"]
    source = f"obj = {_lua(obj)}\nstring, math, io = nil\nprint((function() {script} end)().status)"
    return subprocess.run(
        [program("lua"), "-"], input=source, capture_output=True, text=True, check=True
    ).stdout.strip()


def _lua(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"[{_lua(key)}] = {_lua(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ", ".join(map(_lua, value)) + "}"
    return "nil" if value is None else json.dumps(value, ensure_ascii=False)
