"""What the chart tells the hub controller. Users set the chart's values, and never write this file."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Self

import durationpy
import yaml
from pydantic import BeforeValidator, Field, ValidationError

from karmada_py.api.base import Json, Settings
from karmada_py.api.errors import describe
from karmada_py.hub.errors import HubError

Duration = Annotated[timedelta, BeforeValidator(durationpy.from_str), Field(gt=timedelta())]


class EtcdSettings(Settings):
    """Where the hub's objects are stored."""

    endpoints: tuple[str, ...] = Field(min_length=1)
    prefix: str
    external_secret: str = ""
    """For an etcd that is not the chart's: the Secret with its `ca.crt`, and a client's `tls.crt` and `tls.key`."""


class BackupSettings(Settings):
    """Backups on a schedule."""

    folder: Path
    interval: Duration
    keep: int = Field(ge=1)


class HubSettings(Settings):
    """One hub, as its release describes it."""

    namespace: str
    name: str
    """The name of the API server's Service, with which the names of the hub's other objects begin."""
    operator: str
    """The name of the operator's Deployment."""
    server: str
    """The API server's URL inside the cluster."""
    server_names: tuple[str, ...]
    etcd: EtcdSettings
    certificate_lifetime: Duration
    authority_lifetime: Duration
    replicas: dict[str, int]
    """By component, for a restore to start them again."""
    pause_namespace: str
    install_crds: bool
    objects: tuple[Json, ...]
    """The roles and admission rules that belong in the hub."""
    backup: BackupSettings | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(yaml.safe_load(path.read_bytes()))
        except OSError as error:
            raise HubError(f"cannot read {path}: {error.strerror}") from None
        except ValidationError as error:
            raise HubError(f"{path}: {describe(error)}") from None
        except yaml.YAMLError:
            raise HubError(f"{path} is not YAML") from None
