"""What a MutatingWebhookConfiguration says about reaching us: the names it dials and the certificates it trusts."""

import base64
from collections.abc import Sequence
from datetime import datetime
from urllib.parse import urlsplit

from cryptography import x509

from karmada_py.api.base import Json
from karmada_py.kube.certificates import certificate_pem
from karmada_py.kube.resource import Resource

WEBHOOK_CONFIGURATIONS = Resource(
    "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", namespaced=False
)
MAX_CERTIFICATES = 64
"""Replicas in a crash loop each leave one behind. A live replica whose own is pushed out adds it again."""


def host_names(configuration: Json) -> frozenset[str]:
    return frozenset(_host_name(webhook["clientConfig"]) for webhook in configuration.get("webhooks", ()))


def trusted(webhook: Json, now: datetime) -> list[x509.Certificate]:
    """Those that have not expired. A bundle that cannot be read holds none."""
    try:
        certificates = x509.load_pem_x509_certificates(base64.b64decode(webhook["clientConfig"].get("caBundle", "")))
    except ValueError:
        return []
    return [certificate for certificate in certificates if certificate.not_valid_after_utc > now]


def trusting(configuration: Json, ours: Sequence[x509.Certificate], now: datetime) -> Json | None:
    """The configuration with `ours` added to the other replicas' certificates; None if it has them already."""
    webhooks = configuration.get("webhooks", ())
    if all(set(ours) <= set(trusted(webhook, now)) for webhook in webhooks):
        return None
    return {**configuration, "webhooks": [_with_certificates(webhook, ours, now) for webhook in webhooks]}


def _with_certificates(webhook: Json, ours: Sequence[x509.Certificate], now: datetime) -> Json:
    others = [certificate for certificate in trusted(webhook, now) if certificate not in ours]
    bundle = b"".join(map(certificate_pem, [*others, *ours][-MAX_CERTIFICATES:]))
    return {**webhook, "clientConfig": {**webhook["clientConfig"], "caBundle": base64.b64encode(bundle).decode()}}


def _host_name(client_config: Json) -> str:
    if service := client_config.get("service"):
        return f"{service['name']}.{service['namespace']}.svc"
    return urlsplit(client_config["url"]).hostname or ""
