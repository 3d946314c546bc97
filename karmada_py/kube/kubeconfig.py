"""Reads and merges kubeconfig files by client-go's rules.

The `kubernetes` package has a reader too, but it lets the last file's `current-context` win, fails on an empty file
and drops impersonation, so it would send us to another cluster than kubectl, or with more rights.
"""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic.alias_generators import to_camel

from karmada_py.api.errors import describe

DEFAULT_FILE = "~/.kube/config"


class KubeconfigError(Exception):
    """A kubeconfig cannot be used. The message quotes none of its secrets."""


def _beside_the_file(path: str, info: ValidationInfo) -> str:
    assert info.context is not None
    return path and os.path.normpath(info.context["folder"] / path)


def _command(command: str, info: ValidationInfo) -> str:
    """A bare name is left for a search of PATH."""
    return _beside_the_file(command, info) if os.sep in command else command


def _decoded(data: object) -> object:
    try:
        return base64.b64decode(data) if isinstance(data, str) else data
    except ValueError:
        raise ValueError("is not base64") from None


_File = Annotated[str, AfterValidator(_beside_the_file)]
_Data = Annotated[bytes, BeforeValidator(_decoded), Field(repr=False)]
_Secret = Annotated[str, Field(repr=False)]


class _Section(BaseModel):
    """A part of a kubeconfig. As for kubectl, an unknown field is ignored and null is absent."""

    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"),
        frozen=True,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, raw: object) -> object:
        return {key: value for key, value in raw.items() if value is not None} if isinstance(raw, dict) else raw


class Extension(_Section):
    """Data that a kubeconfig carries for another program."""

    name: str = ""
    extension: Any = None


class Cluster(_Section):
    """Where an API server is, and how to recognise it."""

    server: str = ""
    tls_server_name: str = ""
    insecure_skip_tls_verify: bool = False
    certificate_authority: _File = ""
    certificate_authority_data: _Data = b""
    proxy_url: _Secret = ""
    disable_compression: bool = False
    extensions: tuple[Extension, ...] = ()


class Variable(_Section):
    """An environment variable for an exec plugin."""

    name: str
    value: _Secret = ""


class Exec(_Section):
    """A program that prints credentials."""

    model_config = ConfigDict(alias_generator=to_camel)

    api_version: str = ""
    command: Annotated[str, AfterValidator(_command)] = ""
    args: tuple[str, ...] = Field(default=(), repr=False)
    env: tuple[Variable, ...] = ()
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: Literal["", "Never", "IfAvailable", "Always"] = ""


class AuthProvider(_Section):
    """The way of logging in that exec plugins have replaced."""

    name: str = ""
    config: dict[str, str] = Field(default_factory=dict, repr=False)


class User(_Section):
    """How to prove who we are, and whom to act as."""

    client_certificate: _File = ""
    client_certificate_data: _Data = b""
    client_key: _File = ""
    client_key_data: _Data = b""
    token: _Secret = ""
    token_file: _File = Field(default="", alias="tokenFile")
    username: str = ""
    password: _Secret = ""
    exec: Exec | None = None
    auth_provider: AuthProvider | None = None
    as_user: str = Field(default="", alias="as")
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()
    as_user_extra: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class Context(_Section):
    """The names of a cluster, a user and a default namespace."""

    cluster: str = ""
    user: str = ""
    namespace: str = ""


class _Entry(_Section):
    """An item of `clusters`, `users` or `contexts`."""

    name: str = ""
    cluster: Cluster = Field(default_factory=Cluster)
    user: User = Field(default_factory=User)
    context: Context = Field(default_factory=Context)


class _Document(_Section):
    """One file."""

    current_context: str = ""
    clusters: tuple[_Entry, ...] = ()
    users: tuple[_Entry, ...] = ()
    contexts: tuple[_Entry, ...] = ()


@dataclass
class Kubeconfig:
    """Several files as one. The first to give a name, or a current context, wins; entries are never mixed."""

    current_context: str = ""
    clusters: dict[str, Cluster] = field(default_factory=dict)
    users: dict[str, User] = field(default_factory=dict)
    contexts: dict[str, Context] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    """Those that exist."""

    def select(self, name: str) -> tuple[Cluster, User]:
        if not self.files:
            raise KubeconfigError("no such file")
        if not self.contexts:
            raise KubeconfigError("it needs a context, a cluster and a user")
        if (context := self.contexts.get(name)) is None:
            problem = f"it has no context {name!r}" if name else "it has no current context"
            raise KubeconfigError(f"{problem}; choose one of {', '.join(self.contexts)}")
        if context.cluster not in self.clusters:
            raise KubeconfigError(f"it has no cluster {context.cluster!r}, which the context {name!r} names")
        return self.clusters[context.cluster], self.users.get(context.user) or User()


def files_named(text: str, *, is_list: bool) -> list[Path]:
    """The files of $KUBECONFIG, which is a list, or of --kubeconfig, which is not."""
    listed = [Path(name) for name in text.split(os.pathsep) if name]
    as_kubectl = listed if is_list else [Path(text)]
    if any(map(os.path.exists, as_kubectl)):
        return as_kubectl
    # kubectl finds nothing here, so a kinder reading cannot lead to another cluster than its own.
    return [Path(os.path.expanduser(path)) for path in listed]  # noqa: PTH111 (pathlib raises without a home)


def default_files() -> list[Path]:
    """Those that kubectl reads when it is given none."""
    listed = os.environ.get("KUBECONFIG")
    paths = files_named(listed or DEFAULT_FILE, is_list=True)
    return paths if listed else list(filter(os.path.exists, paths))  # a pod's user often may not look into its own home


def read(paths: Sequence[Path]) -> Kubeconfig:
    """A missing file is passed over. Any other failure is an error, or the next file would take its place."""
    merged = Kubeconfig()
    for path in paths:
        try:
            document = _parse(path)
            clusters = _by_name("cluster", [(each.name, each.cluster) for each in document.clusters])
            users = _by_name("user", [(each.name, each.user) for each in document.users])
            contexts = _by_name("context", [(each.name, each.context) for each in document.contexts])
        except FileNotFoundError:
            continue
        except (KubeconfigError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise KubeconfigError(f"{path}: {cause}" if len(paths) > 1 else cause) from None
        merged.files.append(path)
        merged.current_context = merged.current_context or document.current_context
        merged.clusters = clusters | merged.clusters
        merged.users = users | merged.users
        merged.contexts = contexts | merged.contexts
    return merged


T = TypeVar("T")


def _by_name(kind: str, entries: Sequence[tuple[str, T]]) -> dict[str, T]:
    found: dict[str, T] = {}
    for name, entry in entries:
        if found.setdefault(name, entry) != entry:
            raise KubeconfigError(f"it has two different {kind}s named {name!r}")
    return found


class _Yaml(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Leaves a date as the text that it is to kubectl."""


_Yaml.add_constructor("tag:yaml.org,2002:timestamp", _Yaml.construct_scalar)


def _parse(path: Path) -> _Document:
    try:
        raw = next(yaml.load_all(path.read_bytes(), _Yaml), None)  # kubectl reads no further than one document
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # The parser's own message quotes the file, which holds secrets.
        mark = getattr(error, "problem_mark", None)
        raise KubeconfigError(f"not valid YAML at line {mark.line + 1}" if mark else "not valid YAML") from None
    if not isinstance(raw, dict | None):
        raise KubeconfigError("it needs a context, a cluster and a user")
    try:
        return _Document.model_validate(raw or {}, context={"folder": path.absolute().parent})
    except ValidationError as error:
        raise KubeconfigError(describe(error)) from None
