"""Makes keys and X.509 certificates. Elliptic curves, because they take no time to generate."""

import ipaddress
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key

_CLOCK_SKEW = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Identity:
    """A certificate and its private key."""

    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey = field(repr=False)


def new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def new_authority(name: str, now: datetime, lifetime: timedelta) -> Identity:
    signs_certificates = x509.KeyUsage(True, False, False, False, False, True, False, False, False)
    return _issue(name, now, lifetime, None, x509.BasicConstraints(ca=True, path_length=0), signs_certificates)


def new_server(
    name: str, hosts: Iterable[str], now: datetime, lifetime: timedelta, authority: Identity | None = None
) -> Identity:
    """Without an authority it signs itself, and can vouch for nothing else."""
    names = x509.SubjectAlternativeName(map(_general_name, hosts))
    return _issue(name, now, lifetime, authority, names, x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]))


def new_client(
    user: str, groups: Iterable[str], now: datetime, lifetime: timedelta, authority: Identity, hosts: Sequence[str] = ()
) -> Identity:
    """Kubernetes reads the user and its groups from the subject. With `hosts` it can also serve, as etcd's must."""
    usages = [x509.OID_CLIENT_AUTH, x509.OID_SERVER_AUTH] if hosts else [x509.OID_CLIENT_AUTH]
    names = [x509.SubjectAlternativeName(map(_general_name, hosts))] if hosts else []
    return _issue(user, now, lifetime, authority, x509.ExtendedKeyUsage(usages), *names, groups=groups)


def issued_at(certificate: x509.Certificate) -> datetime:
    """For a certificate made here, which is backdated."""
    return certificate.not_valid_before_utc + _CLOCK_SKEW


def read_identity(certificate: bytes, key: bytes) -> Identity:
    """From PEM. Raises `ValueError` unless the two belong together."""
    public, private = x509.load_pem_x509_certificate(certificate), load_pem_private_key(key, None)
    if not isinstance(private, ec.EllipticCurvePrivateKey) or private.public_key() != public.public_key():
        raise ValueError("the key is not the certificate's, or not an elliptic-curve key")
    return Identity(public, private)


def certificate_pem(certificate: x509.Certificate) -> bytes:
    return certificate.public_bytes(Encoding.PEM)


def key_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())


def _issue(
    name: str,
    now: datetime,
    lifetime: timedelta,
    authority: Identity | None,
    *extensions: x509.ExtensionType,
    groups: Iterable[str] = (),
) -> Identity:
    organizations = [x509.NameAttribute(x509.NameOID.ORGANIZATION_NAME, group) for group in groups]
    key, subject = new_key(), x509.Name([*organizations, x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    signer = authority.key if authority else key
    builder = x509.CertificateBuilder(
        issuer_name=authority.certificate.subject if authority else subject,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - _CLOCK_SKEW,
        not_valid_after=now + lifetime,
    )
    for extension in (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()),
        *extensions,
    ):
        builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
    return Identity(builder.sign(signer, SHA256()), key)


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
