"""Ways into the hub for whoever may read its authorities. Each makes a short-lived certificate, and stores nothing."""

from datetime import UTC, datetime, timedelta

from karmada_py.hub.authority import CLUSTER, ETCD, Authority
from karmada_py.hub.etcd import Etcd
from karmada_py.hub.release import Release
from karmada_py.hub.settings import HubSettings
from karmada_py.kube.access import Access, Tls
from karmada_py.kube.certificates import certificate_pem, key_pem, new_client
from karmada_py.kube.client import Client
from karmada_py.kube.connection import Connection
from karmada_py.kube.transport import Limits

_USER = "karmada-py:hub-controller"
_LIFETIME = timedelta(hours=1)


async def connect_to_hub(release: Release, settings: HubSettings) -> Client:
    """In `system:masters`, since it is this client that installs the roles."""
    tls = _tls((await release.authorities())[CLUSTER], "system:masters")
    return Client(Connection(Access(settings.server, tls)), Limits(timeout=30))


async def connect_to_etcd(release: Release, settings: HubSettings) -> Etcd:
    if name := settings.etcd.external_secret:
        files = await release.external_etcd(name)
        tls = Tls(files[f"{ETCD}.crt"], files["etcd-client.crt"], files["etcd-client.key"])
    else:
        tls = _tls((await release.authorities())[ETCD])
    return Etcd(settings.etcd.endpoints, settings.etcd.prefix, tls)


def _tls(authority: Authority, *groups: str) -> Tls:
    identity = new_client(_USER, groups, datetime.now(UTC), _LIFETIME, authority.signer)
    return Tls(authority.bundle, certificate_pem(identity.certificate), key_pem(identity.key))
