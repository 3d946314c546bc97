"""Renews the ServiceAccount tokens in Secrets, which never expire but would go with the key that signed them."""

import base64
import hashlib
import logging
from contextlib import suppress

import orjson
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from karmada_py.hub.authority import Authority
from karmada_py.hub.release import SECRETS, files_in
from karmada_py.kube.client import Client, ListOptions
from karmada_py.kube.errors import Conflict, NotFound
from karmada_py.kube.resource import Key

log = logging.getLogger(__name__)


async def renew_tokens(hub: Client, authority: Authority) -> None:
    """Removes each token that another key signed. kube-controller-manager then writes a new one."""
    current = _key_id(authority.signer.certificate)
    for secret in await hub.list(SECRETS, ListOptions(fields="type=kubernetes.io/service-account-token")):
        if _signed_by(files_in(secret).get("token", b"")) not in (None, current):
            with suppress(Conflict, NotFound):
                version = secret["metadata"]["resourceVersion"]
                await hub.merge_patch(SECRETS, Key.of(secret), {"data": {"token": None}}, resource_version=version)
                log.info("Renewing the token in the hub's Secret %s", Key.of(secret))


def _key_id(certificate: x509.Certificate) -> str:
    """As Kubernetes derives a token's `kid`."""
    der = certificate.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return base64.urlsafe_b64encode(hashlib.sha256(der).digest()).rstrip(b"=").decode()


def _signed_by(token: bytes) -> str | None:
    try:
        return str(orjson.loads(base64.urlsafe_b64decode(token.partition(b".")[0] + b"=="))["kid"])
    except (ValueError, KeyError, TypeError):
        return None
