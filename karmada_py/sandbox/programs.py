"""Finds etcd, helm, lua and the Kubernetes programs, installing them from conda-forge on first use."""

import asyncio
import fcntl
import os
import platform
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from karmada_py.sandbox.errors import MissingExtra, SandboxError

CHANNEL = "conda-forge"
KUBERNETES_VERSION = "1.34"
ETCD_VERSION = "3.4"
HELM_VERSION = "4"
LUA_VERSION = "5"


@dataclass(frozen=True, slots=True)
class _Bundle:
    """The conda-forge packages that are installed together in one folder."""

    folder: str
    title: str
    packages: tuple[str, ...]


_KUBERNETES = _Bundle(
    f"kubernetes-{KUBERNETES_VERSION}-etcd-{ETCD_VERSION}",
    f"etcd and Kubernetes {KUBERNETES_VERSION}",
    (
        f"etcd {ETCD_VERSION}.*",
        f"kubernetes-server {KUBERNETES_VERSION}.*",
        f"kubernetes-client {KUBERNETES_VERSION}.*",
    ),
)
# Apart from the rest, because only the tests of operator/ need them.
_EXTRAS = {
    "helm": _Bundle(f"helm-{HELM_VERSION}", f"Helm {HELM_VERSION}", (f"kubernetes-helm {HELM_VERSION}.*",)),
    "lua": _Bundle(f"lua-{LUA_VERSION}", f"Lua {LUA_VERSION}", (f"lua {LUA_VERSION}.*",)),
}


def program(name: str) -> Path:
    """The path of `name` in $KUBEBUILDER_ASSETS if that is set, else in the user's cache.

    Such a folder seldom holds helm or lua, so those alone come from the cache when they are missing there.
    """
    override = os.environ.get("KUBEBUILDER_ASSETS")
    if name in _EXTRAS and override and not os.access(Path(override) / name, os.X_OK):
        override = None
    folder = Path(override) if override else _installed(_EXTRAS.get(name, _KUBERNETES)) / "bin"
    if not os.access(folder / name, os.X_OK):
        remedy = "add it, or unset KUBEBUILDER_ASSETS" if override else "delete that folder to install it afresh"
        raise SandboxError(f"{name} is not in {folder}: {remedy}")
    return (folder / name).absolute()


def _installed(bundle: _Bundle) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "karmada-py"
    target = cache / f"{bundle.folder}-{sys.platform}-{platform.machine()}"
    if target.exists():
        return target
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "install.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not target.exists():
                _install(bundle, target)
    except OSError as error:
        raise SandboxError(f"cannot install programs in {cache}: {error.strerror}") from error
    return target


def _install(bundle: _Bundle, target: Path) -> None:
    """Installs beside `target` and renames, so that an interrupted download is never taken for a finished one."""
    staging = target.with_name("staging")
    shutil.rmtree(staging, ignore_errors=True)
    print(f"Installing {bundle.title} from {CHANNEL} in {target}", file=sys.stderr)
    try:
        asyncio.run(_download(bundle.packages, staging / "prefix", staging / "downloads"))
        (staging / "prefix").rename(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


async def _download(packages: tuple[str, ...], prefix: Path, downloads: Path) -> None:
    try:
        import rattler
    except ImportError:
        raise MissingExtra("py-rattler") from None

    try:
        gateway = rattler.Gateway(cache_dir=downloads / "index", show_progress=True)
        records = await rattler.solve([CHANNEL], packages, gateway, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=True)
    except Exception as error:  # rattler's exceptions share no base class
        cause = " ".join(str(error).split())
        raise SandboxError(
            f"cannot install from {CHANNEL} ({cause}): set KUBEBUILDER_ASSETS to a folder that holds the programs"
        ) from error


if __name__ == "__main__":
    try:
        for extra in _EXTRAS:
            program(extra)
        print(program("kube-apiserver").parent)
    except SandboxError as failure:
        sys.exit(str(failure))
