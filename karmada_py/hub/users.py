"""Kubeconfigs and credentials for the hub's users."""

import base64
from collections.abc import Sequence
from datetime import datetime, timedelta

from karmada_py.api.base import Json, format_time
from karmada_py.hub.authority import Authority
from karmada_py.kube.certificates import Identity, certificate_pem, key_pem, new_client

ADMINS = "karmada-py:admins"
"""The chart binds this group to `cluster-admin`. Unlike `system:masters`, it can be unbound."""
EXEC_API_VERSION = "client.authentication.k8s.io/v1"


def issue(authority: Authority, user: str, groups: Sequence[str], now: datetime, lifetime: timedelta) -> Identity:
    """The lifetime is cut, if need be, so that the certificate never promises longer than its kubeconfig will work."""
    return new_client(user, groups, now, min(lifetime, authority.bundle_good_until - now), authority.signer)


def cluster_entry(authority: Authority, server: str, service: Json) -> Json:
    """The certificate is checked against the Service's name, so it is good at any address that leads there."""
    name = f"{service['metadata']['name']}.{service['metadata']['namespace']}.svc"
    return {"server": server, "tls-server-name": name, "certificate-authority-data": _encode(authority.bundle)}


def user_entry(identity: Identity) -> Json:
    certificate, key = certificate_pem(identity.certificate), key_pem(identity.key)
    return {"client-certificate-data": _encode(certificate), "client-key-data": _encode(key)}


def exec_credential(identity: Identity) -> Json:
    status = {
        "clientCertificateData": certificate_pem(identity.certificate).decode(),
        "clientKeyData": key_pem(identity.key).decode(),
        "expirationTimestamp": format_time(identity.certificate.not_valid_after_utc),
    }
    return {"apiVersion": EXEC_API_VERSION, "kind": "ExecCredential", "status": status}


def load_balancer_url(service: Json) -> str | None:
    for ingress in service.get("status", {}).get("loadBalancer", {}).get("ingress", ()):
        if host := ingress.get("hostname") or ingress.get("ip"):
            return f"https://{f'[{host}]' if ':' in host else host}:{service['spec']['ports'][0]['port']}"
    return None


def _encode(pem: bytes) -> str:
    return base64.b64encode(pem).decode()
