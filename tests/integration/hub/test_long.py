"""What takes minutes, and so runs only with HUB_LONG_TESTS=1. The tests share a hub with one etcd member."""

import os
from datetime import UTC, datetime

import pytest

from tests.support.harness import consistently, eventually, join, ref
from tests.support.hub.etcd import ExternalEtcd
from tests.support.hub.release import NAMESPACE, Load, running_on
from tests.support.install.shell import policy, workload

pytestmark = [
    pytest.mark.skipif(not os.environ.get("HUB_LONG_TESTS"), reason="takes minutes"),
    pytest.mark.timeout(1200),
]

AUTHORITY_SECONDS = 240


@pytest.fixture(scope="module")
def hub(uninstalled_hub):
    lifetimes = f"hub.certificates.authorityLifetime={AUTHORITY_SECONDS}s", "hub.certificates.lifetime=80s"
    uninstalled_hub.helm("install", *lifetimes)
    return uninstalled_hub


def test_the_authorities_expire_under_load_and_no_request_fails(hub):
    first = hub.authorities()["ca"]
    hub.client().create(ref("v1", "ConfigMap", "counter", "default"))
    with Load(hub.count) as load:
        eventually(lambda: datetime.now(UTC) > first.expiry, seconds=AUTHORITY_SECONDS)
        eventually(lambda: first.signer.certificate not in hub.authorities()["ca"].trusted)
        eventually(lambda: hub.status().rolling_out, ())
    assert load.failures == []
    # The operator gives up its lease, and restarts, if the only etcd member is away for ten seconds.
    assert [pod for pod in hub.node.crashes if "-hub-" in pod] == []
    assert hub.client().get(ref("v1", "ConfigMap", "counter", "default"))["data"] == {"number": str(load.succeeded)}


def test_a_backup_is_restored_into_an_empty_external_etcd_and_nothing_restarts_on_a_member(hub, take_members, tmp_path):
    [member] = take_members(1)
    join(admin := hub.client(), member)
    kept, _ = admin.create_all(
        [workload("Deployment", "app", "default", replicas=2), policy("app", "default", ("apps/v1", "Deployment"))]
    )
    eventually(lambda: hub.client().get(kept)["status"]["readyReplicas"], 2)
    before = running_on(member)
    backup = hub.controller().exec("karmada-py", "hub", "backup").stdout
    with ExternalEtcd(tmp_path) as etcd:
        hub.cluster.create(etcd.secret("etcd", NAMESPACE))
        external = f"hub.etcd.external.endpoints[0]={etcd.url}", "hub.etcd.external.secretName=etcd"
        hub.helm("upgrade", *external, "hub.certificates.authorityLifetime=1h", "hub.certificates.lifetime=1h")
        eventually(lambda: hub.client().find(kept), None)
        done = hub.controller().exec("karmada-py", "hub", "restore", "--yes", "--no-pause", "-", stdin=backup)
        assert done.returncode == 0, done.stderr
        assert hub.client().get(kept)["metadata"]["uid"] == kept["metadata"]["uid"]
        consistently(lambda: running_on(member), before, seconds=3)
        hub.client().patch(kept, {"spec": {"replicas": 3}})
        eventually(lambda: hub.client().get(kept)["status"]["readyReplicas"], 3)
