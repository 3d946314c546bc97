"""A whole application's Helm release on a hub. It needs a hub of its own, and so runs only with HUB_LONG_TESTS=1."""

import os

import pytest

from tests.support.harness import join, ref
from tests.support.install.helm_release import install_upgrade_fail_and_roll_back

pytestmark = pytest.mark.skipif(not os.environ.get("HUB_LONG_TESTS"), reason="takes a minute")


def test_a_release_installs_upgrades_fails_and_rolls_back(uninstalled_hub, members, tmp_path):
    hub = uninstalled_hub
    hub.helm("install")
    hub.run(f"karmada-py hub kubeconfig --server {hub.url} --duration 1h > hub.kubeconfig")
    admin = hub.client()
    admin.kubeconfig = hub.kubeconfig
    admin.create(ref("v1", "Namespace", "shop"))
    for member in members:
        join(admin, member)
    install_upgrade_fail_and_roll_back(admin, members, "shop", tmp_path)
