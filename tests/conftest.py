"""Keeps every test, and every process that a test starts, away from real clusters and collectors."""

import os

import pytest
from hypothesis import HealthCheck, settings

from karmada_py.sandbox.process import clean_environment

# Done on import, because the Kubernetes client reads KUBECONFIG when it is imported.
# KUBECONFIG ends up naming an empty file, so that nothing falls back on ~/.kube/config.
_clean = clean_environment()
for _name in os.environ.keys() - _clean.keys():
    del os.environ[_name]
os.environ.update(_clean)

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def _no_kubeconfig_at_home(monkeypatch):
    """For a test that unsets KUBECONFIG."""
    monkeypatch.setattr("karmada_py.kube.kubeconfig.DEFAULT_FILE", os.devnull)
