import sys

import pytest

from karmada_py.sandbox.errors import SandboxError
from tests.support.sandbox.programs import program


def test_the_override_is_the_only_place_looked_in(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBEBUILDER_ASSETS", str(tmp_path))
    (tmp_path / "etcd").touch(mode=0o755)
    assert program("etcd") == tmp_path / "etcd"
    with pytest.raises(SandboxError, match=r"kubectl is not in .* unset KUBEBUILDER_ASSETS"):
        program("kubectl")


def test_without_the_extra_it_is_named_and_nothing_looks_installed(tmp_path, monkeypatch):
    monkeypatch.delenv("KUBEBUILDER_ASSETS", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setitem(sys.modules, "rattler", None)
    with pytest.raises(SandboxError, match=r"needs py-rattler: .* 'sandbox' extra"):
        program("etcd")
    assert [path.name for path in (tmp_path / "karmada-py").iterdir()] == ["install.lock"]


def test_helm_alone_is_downloaded_when_the_override_lacks_it(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBEBUILDER_ASSETS", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setitem(sys.modules, "rattler", None)
    with pytest.raises(SandboxError, match="needs py-rattler"):
        program("helm")
    (tmp_path / "helm").touch(mode=0o755)
    assert program("helm") == tmp_path / "helm"
