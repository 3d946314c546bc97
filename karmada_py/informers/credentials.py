"""Turns a Cluster and its Secret into a connection. No error from here quotes a secret value."""

import base64
from dataclasses import dataclass, field
from typing import Self

from karmada_py.api.base import Json
from karmada_py.api.cluster import ClusterSpec
from karmada_py.api.membership import CA_KEY, TOKEN_KEY
from karmada_py.kube.connection import Connection
from karmada_py.kube.errors import BadCredentials
from karmada_py.kube.resource import Key, Resource

SECRETS = Resource("v1", "Secret", "secrets", namespaced=True)
_SERVER_NAME_KEY = "tlsServerName"


def secret_key(spec: ClusterSpec) -> Key | None:
    ref = spec.secret_ref
    return Key(ref.namespace, ref.name) if ref and ref.namespace and ref.name else None


@dataclass(frozen=True, slots=True)
class Credentials:
    """What a member's Secret holds."""

    token: bytes = field(repr=False)
    ca: bytes = field(repr=False)
    tls_server_name: str = ""

    @classmethod
    def from_secret(cls, secret: Json) -> Self:
        data = secret.get("data") or {}
        token, ca, name = (base64.b64decode(data.get(key) or "") for key in (TOKEN_KEY, CA_KEY, _SERVER_NAME_KEY))
        return cls(token.strip(), ca, name.decode(errors="replace").strip())

    def secret_data(self) -> dict[str, str]:
        data = {TOKEN_KEY: self.token, CA_KEY: self.ca}
        if self.tls_server_name:
            data[_SERVER_NAME_KEY] = self.tls_server_name.encode()
        return {key: base64.b64encode(value).decode() for key, value in data.items()}


@dataclass(frozen=True, slots=True)
class Route:
    """All that a connection is made from, so that an equal route needs no new one."""

    endpoint: str
    credentials: Credentials
    insecure: bool
    proxy: str = field(repr=False)
    proxy_headers: dict[str, str] = field(repr=False)

    @classmethod
    def of(cls, spec: ClusterSpec, credentials: Credentials) -> Self:
        return cls(
            spec.api_endpoint, credentials, spec.insecure_skip_tls_verification, spec.proxy_url, spec.proxy_header
        )

    def connect(self) -> Connection:
        """Raises BadCredentials if the route cannot work."""
        token = self.credentials.token
        if not self.endpoint:
            raise BadCredentials("spec.apiEndpoint is not set")
        if self.endpoint.lower().startswith("http://") and not self.insecure:
            raise BadCredentials("spec.apiEndpoint is not https, which needs spec.insecureSkipTLSVerification")
        if not token:
            raise BadCredentials(f"the Secret has no key {TOKEN_KEY!r}")
        if not (token.isascii() and token.decode().isprintable()):
            raise BadCredentials(f"the Secret's {TOKEN_KEY!r} is not one line of text")
        return Connection.from_token(
            self.endpoint if "://" in self.endpoint else f"https://{self.endpoint}",  # Karmada allows host:port
            token.decode(),
            ca=self.credentials.ca,
            insecure=self.insecure,
            tls_server_name=self.credentials.tls_server_name or None,
            proxy=self.proxy,
            proxy_headers=self.proxy_headers,
        )
