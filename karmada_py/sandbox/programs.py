"""Finds etcd, Helm and the Kubernetes programs, installing them from conda-forge on first use."""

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


@dataclass(frozen=True, slots=True)
class Bundle:
    """The conda-forge packages that are installed together in one folder."""

    folder: str
    title: str
    packages: tuple[str, ...]


_KUBERNETES = Bundle(
    f"kubernetes-{KUBERNETES_VERSION}-etcd-{ETCD_VERSION}",
    f"etcd and Kubernetes {KUBERNETES_VERSION}",
    (
        f"etcd {ETCD_VERSION}.*",
        f"kubernetes-server {KUBERNETES_VERSION}.*",
        f"kubernetes-client {KUBERNETES_VERSION}.*",
    ),
)
_HELM = Bundle(f"helm-{HELM_VERSION}", f"Helm {HELM_VERSION}", (f"kubernetes-helm {HELM_VERSION}.*",))


def program(name: str) -> Path:
    """The path of `name` in $KUBEBUILDER_ASSETS if that is set, else in the user's cache.

    $KUBEBUILDER_ASSETS seldom holds helm, so that alone comes from the cache when it is missing there.
    """
    override = os.environ.get("KUBEBUILDER_ASSETS")
    if name == "helm" and not (override and os.access(Path(override) / name, os.X_OK)):
        override = None
    folder = Path(override) if override else installed(_HELM if name == "helm" else _KUBERNETES) / "bin"
    if not os.access(folder / name, os.X_OK):
        remedy = "add it, or unset KUBEBUILDER_ASSETS" if override else "delete that folder to install it afresh"
        raise SandboxError(f"{name} is not in {folder}: {remedy}")
    return (folder / name).absolute()


def installed(bundle: Bundle) -> Path:
    """The bundle's folder in the user's cache, where it is installed if it is missing."""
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


def _install(bundle: Bundle, target: Path) -> None:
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
