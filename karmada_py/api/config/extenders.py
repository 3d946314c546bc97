"""The `extenders` section of the config. The fields are kube-scheduler's."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Self
from urllib.parse import urlsplit

import durationpy
from pydantic import Base64Bytes, BeforeValidator, Field, PlainSerializer, field_validator, model_validator

from karmada_py.api.base import Settings


def _read_duration(value: object) -> object:
    try:
        return durationpy.from_str(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("must be a duration such as 500ms or 5s") from None


_Duration = Annotated[
    timedelta,
    BeforeValidator(_read_duration),
    Field(ge=timedelta(0)),
    PlainSerializer(durationpy.to_str, return_type=str, when_used="json"),
]


class ManagedResource(Settings):
    """An extended resource that an extender is responsible for."""

    name: str
    """The resource, such as `example.com/gpu`."""
    ignored_by_scheduler: bool = False
    """Leave it to the extender to know whether a cluster has room for this resource."""

    @field_validator("name")
    @classmethod
    def _is_extended(cls, name: str) -> str:
        if "/" not in name.strip("/"):
            raise ValueError("must be an extended resource, such as example.com/gpu")
        return name


class TLSConfig(Settings):
    """How to verify an extender and authenticate to it. A data field wins over its file field."""

    insecure: bool = False
    """Do not verify the extender's certificate."""
    server_name: str = ""
    """The name to expect in the extender's certificate, if it is not the URL's host."""
    ca_file: str = ""
    """A file with the certificates to trust. Without any, the system's roots are trusted."""
    cert_file: str = ""
    """A file with the client certificate."""
    key_file: str = ""
    """A file with the client key."""
    ca_data: Base64Bytes = b""
    """The certificates to trust, in base64."""
    cert_data: Base64Bytes = b""
    """The client certificate, in base64."""
    key_data: Base64Bytes = Field(default=b"", repr=False)
    """The client key, in base64."""

    @model_validator(mode="after")
    def _has_both_or_neither(self) -> Self:
        if bool(self.cert_file or self.cert_data) != bool(self.key_file or self.key_data):
            raise ValueError("a client certificate and its key go together")
        return self


class Extender(Settings):
    """An HTTP service that filters, scores or binds. It needs at least one of the three verbs."""

    url_prefix: str
    """Calls go to `urlPrefix/VERB`. Redirects are not followed."""
    name: str = ""
    """The extender's name in messages and metrics. If empty, it is the `urlPrefix`."""
    filter_verb: str = ""
    """The path of the filter call. If empty, the extender does not filter."""
    prioritize_verb: str = ""
    """The path of the prioritize call. If empty, the extender does not score."""
    bind_verb: str = ""
    """The path of the bind call. If empty, the extender does not bind."""
    weight: int = Field(default=1, ge=1, le=1000)
    """Multiplies the extender's scores. Its score of 10 counts as much as a plugin's 100."""
    http_timeout: _Duration = timedelta(0)
    """The time allowed for a whole call, such as `500ms`. Zero means five seconds."""
    managed_resources: tuple[ManagedResource, ...] = ()
    """The extender is asked only about workloads that request one of these. If there are none, it is asked about
    all."""
    ignorable: bool = False
    """Carry on without the extender when it fails."""
    enable_https: bool = Field(default=False, alias="enableHTTPS")
    """Refuse a `urlPrefix` that is not `https`."""
    tls_config: TLSConfig | None = None
    """The certificates for an `https` URL."""

    @property
    def resources(self) -> set[str]:
        return {resource.name for resource in self.managed_resources}

    @property
    def timeout_seconds(self) -> float:
        return self.http_timeout.total_seconds() or 5.0

    @model_validator(mode="after")
    def _can_be_called(self) -> Self:
        url = urlsplit(self.url_prefix)
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("urlPrefix must be an http:// or https:// URL")
        if url.username is not None or url.query or url.fragment:
            raise ValueError("urlPrefix must have no credentials, query or fragment")
        if (self.enable_https or self.tls_config) and url.scheme != "https":
            raise ValueError("enableHTTPS and tlsConfig need an https:// urlPrefix")
        if not (self.filter_verb or self.prioritize_verb or self.bind_verb):
            raise ValueError("give at least one of filterVerb, prioritizeVerb and bindVerb")
        return self._fill(name=self.name or self.url_prefix)


def check_binders(extenders: Sequence[Extender]) -> None:
    """Raises ValueError if it would be unclear who binds a resource."""
    binder_of: dict[str, int] = {}
    for position, extender in enumerate(extenders):
        for resource in sorted(extender.resources or {"every workload"}) if extender.bind_verb else ():
            if (first := binder_of.setdefault(resource, position)) != position:
                raise ValueError(f"{extenders[first].name} and {extender.name} would both bind {resource}")
