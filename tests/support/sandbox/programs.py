"""Finds helm and lua as well as the sandbox's programs. Run as a module, it installs them all."""

import os
import sys
from pathlib import Path

from karmada_py.sandbox import programs
from karmada_py.sandbox.errors import SandboxError
from karmada_py.sandbox.programs import Bundle

HELM_VERSION = "4"
LUA_VERSION = "5"
_EXTRAS = {
    "helm": Bundle(f"helm-{HELM_VERSION}", f"Helm {HELM_VERSION}", (f"kubernetes-helm {HELM_VERSION}.*",)),
    "lua": Bundle(f"lua-{LUA_VERSION}", f"Lua {LUA_VERSION}", (f"lua {LUA_VERSION}.*",)),
}


def program(name: str) -> Path:
    """$KUBEBUILDER_ASSETS seldom holds helm or lua, so those alone come from the cache when they are missing there."""
    override = os.environ.get("KUBEBUILDER_ASSETS")
    if name not in _EXTRAS or (override and os.access(Path(override) / name, os.X_OK)):
        return programs.program(name)
    return (programs.installed(_EXTRAS[name]) / "bin" / name).absolute()


if __name__ == "__main__":
    try:
        for extra in _EXTRAS:
            program(extra)
        print(program("kube-apiserver").parent)
    except SandboxError as failure:
        sys.exit(str(failure))
