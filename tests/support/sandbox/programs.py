"""Finds lua as well as the sandbox's programs. Run as a module, it installs them all."""

import os
import sys
from pathlib import Path

from karmada_py.sandbox import programs
from karmada_py.sandbox.errors import SandboxError
from karmada_py.sandbox.programs import Bundle

LUA_VERSION = "5"
_LUA = Bundle(f"lua-{LUA_VERSION}", f"Lua {LUA_VERSION}", (f"lua {LUA_VERSION}.*",))


def program(name: str) -> Path:
    """$KUBEBUILDER_ASSETS seldom holds lua, so that comes from the cache when it is missing there."""
    override = os.environ.get("KUBEBUILDER_ASSETS")
    if name != "lua" or (override and os.access(Path(override) / name, os.X_OK)):
        return programs.program(name)
    return (programs.installed(_LUA) / "bin" / name).absolute()


if __name__ == "__main__":
    try:
        for extra in ("helm", "lua"):
            program(extra)
        print(program("kube-apiserver").parent)
    except SandboxError as failure:
        sys.exit(str(failure))
