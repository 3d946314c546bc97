"""The `extenders` section of the config. The fields are kube-scheduler's."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Self
from urllib.parse import urlsplit

import durationpy
from pydantic import Base64Bytes, BeforeValidator, Field, field_validator, model_validator

from karmada_py.api.base import Settings


def _read_duration(value: object) -> object:
    try:
        return durationpy.from_str(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("must be a duration such as 500ms or 5s") from None


class ManagedResource(Settings):
    name: str
    ignored_by_scheduler: bool = False
    """Leave it to the extender to know whether a cluster has room for this resource."""

    @field_validator("name")
    @classmethod
    def _is_extended(cls, name: str) -> str:
        if "/" not in name.strip("/"):
            raise ValueError("must be an extended resource, such as example.com/gpu")
        return name


class TLSConfig(Settings):
    """A data field, which is in base64, goes before its file field."""

    insecure: bool = False
    server_name: str = ""
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    ca_data: Base64Bytes = b""
    cert_data: Base64Bytes = b""
    key_data: Base64Bytes = Field(default=b"", repr=False)

    @model_validator(mode="after")
    def _has_both_or_neither(self) -> Self:
        if bool(self.cert_file or self.cert_data) != bool(self.key_file or self.key_data):
            raise ValueError("a client certificate and its key go together")
        return self


class Extender(Settings):
    url_prefix: str
    name: str = ""
    """What messages and metrics call it. By default, its `urlPrefix`."""
    filter_verb: str = ""
    prioritize_verb: str = ""
    bind_verb: str = ""
    weight: int = Field(default=1, ge=1, le=1000)
    http_timeout: Annotated[timedelta, BeforeValidator(_read_duration), Field(ge=timedelta(0))] = timedelta(0)
    """For a whole call. Zero means five seconds."""
    managed_resources: tuple[ManagedResource, ...] = ()
    """It is asked only about workloads that request one of these. If there are none, it is asked about all."""
    ignorable: bool = False
    enable_https: bool = Field(default=False, alias="enableHTTPS")
    tls_config: TLSConfig | None = None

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
