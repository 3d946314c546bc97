"""What the hub controller publishes for `doctor` and the metrics. Its dates stay true if the controller dies."""

from datetime import datetime, timedelta
from typing import Self

from cryptography import x509

from karmada_py.api import keys
from karmada_py.api.base import Json, Model, Time
from karmada_py.hub.authority import RENEW_AT, Authority, share_of_life
from karmada_py.kube.resource import Key

HUB_NAMESPACE = "kube-system"
"""Where the hub itself has a copy. No policy can select what is there."""
_FILE = "status.json"
# The share of the time from its renewal date to its expiry after which a certificate counts as overdue.
_GRACE = 1 / 6
_EXTERNAL_WARNING = timedelta(days=30)


class CertificateStatus(Model):
    """The dates of one certificate."""

    name: str
    expires: Time
    overdue: Time
    """If it is still in use by then, its renewal has failed."""
    is_external: bool = False

    @classmethod
    def of_leaf(cls, name: str, certificate: x509.Certificate) -> Self:
        return cls._renewed_at(name, share_of_life(certificate, RENEW_AT), certificate.not_valid_after_utc)

    @classmethod
    def of_authority(cls, authority: Authority) -> Self:
        return cls._renewed_at(authority.name, authority.renewal, authority.expiry)

    @classmethod
    def of_external(cls, name: str, certificate: x509.Certificate) -> Self:
        """Whoever renews it commonly does so with a third of its life left."""
        expires = certificate.not_valid_after_utc
        warning = min(_EXTERNAL_WARNING, (expires - certificate.not_valid_before_utc) / 4)
        return cls(name=name, expires=expires, overdue=expires - warning, is_external=True)

    @classmethod
    def _renewed_at(cls, name: str, renewal: datetime, expires: datetime) -> Self:
        return cls(name=name, expires=expires, overdue=renewal + (expires - renewal) * _GRACE)


class HubStatus(Model):
    """The state of one hub."""

    namespace: str
    name: str
    certificates: tuple[CertificateStatus, ...] = ()
    rolling_out: tuple[str, ...] = ()
    """The workloads that have a pod which is not ready, or which has yet to restart."""
    revoked: tuple[str, ...] = ()
    """The authorities that `karmada-py hub rotate` has revoked, and that are still trusted."""
    problems: tuple[str, ...] = ()
    """What the controller tries to do and cannot."""

    @classmethod
    def in_config_map(cls, config_map: Json) -> Self:
        return cls.model_validate_json((config_map.get("data") or {}).get(_FILE, ""))

    def config_map(self, namespace: str) -> Json:
        metadata = Key(namespace, f"{self.name}-status")._asdict() | {"labels": {keys.HUB_STATUS: "true"}}
        data = {_FILE: self.model_dump_json(indent=2)}
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
