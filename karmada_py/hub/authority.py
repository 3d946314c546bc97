"""How a certificate authority is replaced while everything that relies on it keeps working.

There are three steps: trust the successor, sign with it, and stop trusting its predecessor. Each waits until every
program has taken in the one before. This module does no I/O and reads no clock.
"""

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Self

from cryptography import x509

from karmada_py.kube.certificates import Identity, certificate_pem, issued_at, key_pem, new_authority, read_identity

CLUSTER, ETCD, FRONT_PROXY, SERVICE_ACCOUNT = "ca", "etcd-ca", "front-proxy-ca", "service-account"
"""The key that signs tokens is kept as an authority too: kube-apiserver reads a public key from a certificate."""

RENEW_AT = 1 / 2
"""The share of its life at which a certificate is renewed, or an authority gets its successor."""
# Shares of the time in which an authority and its successor overlap. The first leaves users' kubeconfigs time to learn
# of the successor. At the second, a rollout that is stuck has become the smaller risk.
_SIGN_AT, _SIGN_REGARDLESS_AT = 1 / 2, 7 / 8


def share_of_life(certificate: x509.Certificate, share: float) -> datetime:
    """When that share of the certificate's life will have passed."""
    start = issued_at(certificate)
    return start + (certificate.not_valid_after_utc - start) * share


def serial(certificate: x509.Certificate) -> str:
    return f"{certificate.serial_number:x}"


@dataclass(frozen=True, slots=True)
class Authority:
    """A certificate authority: the one that signs now, and those around it that are trusted too."""

    name: str
    signer: Identity
    successor: Identity | None = None
    predecessor: x509.Certificate | None = None

    @classmethod
    def new(cls, name: str, now: datetime, lifetime: timedelta) -> Self:
        return cls(name, _generate(name, now, lifetime))

    @classmethod
    def read(cls, name: str, files: Mapping[str, bytes]) -> Self:
        """The reverse of `files`. Raises `KeyError` or `ValueError` if they are damaged."""
        successor, predecessor = files.get(f"{name}.next.crt"), files.get(f"{name}.previous.crt")
        return cls(
            name,
            read_identity(files[f"{name}.crt"], files[f"{name}.key"]),
            read_identity(successor, files[f"{name}.next.key"]) if successor else None,
            x509.load_pem_x509_certificate(predecessor) if predecessor else None,
        )

    def files(self) -> dict[str, bytes]:
        files = pair_files(self.name, self.signer)
        if self.successor:
            files |= pair_files(f"{self.name}.next", self.successor)
        if self.predecessor:
            files[f"{self.name}.previous.crt"] = certificate_pem(self.predecessor)
        return files

    @property
    def trusted(self) -> list[x509.Certificate]:
        """From the oldest to the newest."""
        certificates = (self.predecessor, self.signer.certificate, self.successor and self.successor.certificate)
        return [certificate for certificate in certificates if certificate]

    @property
    def bundle(self) -> bytes:
        return b"".join(map(certificate_pem, self.trusted))

    @property
    def expiry(self) -> datetime:
        return self.signer.certificate.not_valid_after_utc

    @property
    def renewal(self) -> datetime:
        """When the signer is due to hand over."""
        return self._share_of_overlap(_SIGN_AT)

    @property
    def bundle_good_until(self) -> datetime:
        """Until when a client with today's bundle, and a certificate from today's signer, is sure to get through."""
        return self.expiry if self.successor else self.renewal

    def advanced(self, now: datetime, lifetime: timedelta, *, settled: bool, revoked: Container[str] = ()) -> Self:
        """After the step that is due, if any. `settled` says that every program runs with the present state.

        An authority whose serial number is `revoked` waits for nothing but that.
        """
        successor, predecessor = self.successor, self.predecessor
        if successor and (serial(successor.certificate) in revoked or successor.certificate.not_valid_after_utc <= now):
            return replace(self, successor=None).advanced(now, lifetime, settled=False, revoked=revoked)
        if self.expiry <= now:  # as after years without power: nothing works, so there is nothing to wait for
            return type(self)(self.name, successor or _generate(self.name, now, lifetime))
        if predecessor and (predecessor.not_valid_after_utc <= now or (settled and serial(predecessor) in revoked)):
            return replace(self, predecessor=None).advanced(now, lifetime, settled=False, revoked=revoked)
        is_revoked = serial(self.signer.certificate) in revoked
        if successor is None:
            is_due = is_revoked or now >= share_of_life(self.signer.certificate, RENEW_AT)
            return replace(self, successor=_generate(self.name, now, lifetime)) if is_due else self
        if (settled and (is_revoked or now >= self.renewal)) or now >= self._share_of_overlap(_SIGN_REGARDLESS_AT):
            return type(self)(self.name, successor, predecessor=self.signer.certificate)
        return self

    def _share_of_overlap(self, share: float) -> datetime:
        if self.successor is None:
            start = share_of_life(self.signer.certificate, RENEW_AT)
            return start + (self.expiry - start) * share
        start, end = issued_at(self.successor.certificate), self.successor.certificate.not_valid_after_utc
        return start + (min(self.expiry, end) - start) * share


Authorities = Mapping[str, Authority]


def pair_files(stem: str, identity: Identity) -> dict[str, bytes]:
    return {f"{stem}.crt": certificate_pem(identity.certificate), f"{stem}.key": key_pem(identity.key)}


def _generate(name: str, now: datetime, lifetime: timedelta) -> Identity:
    # A subject of its own, so that no TLS library has to choose between two authorities of one name.
    return new_authority(f"karmada-py-hub-{name}@{now.timestamp():.3f}", now, lifetime)
