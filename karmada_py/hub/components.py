"""The hub's programs, and the files that each is given in its Secret. This module does no I/O and reads no clock."""

import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from urllib.parse import urlsplit

import yaml
from cryptography import x509

from karmada_py.api.base import Json
from karmada_py.hub.authority import (
    CLUSTER,
    ETCD,
    FRONT_PROXY,
    RENEW_AT,
    SERVICE_ACCOUNT,
    Authorities,
    Authority,
    pair_files,
    share_of_life,
)
from karmada_py.hub.settings import HubSettings
from karmada_py.kube.certificates import Identity, issued_at, new_client, new_server, read_identity
from karmada_py.kube.resource import Resource

Files = Mapping[str, bytes]

API_SERVER, CONTROLLER_MANAGER, OPERATOR = "apiserver", "controller-manager", "operator"
OPERATOR_USER = "karmada-py:operator"
DEPLOYMENTS = Resource("apps/v1", "Deployment", "deployments", namespaced=True)
STATEFUL_SETS = Resource("apps/v1", "StatefulSet", "statefulsets", namespaced=True)

# kube-apiserver and kube-controller-manager each make a certificate in memory when they start, for as little as a year.
_LONGEST_RUN = timedelta(days=180)
_LOOPBACK = ("localhost", "127.0.0.1")


@dataclass(frozen=True, slots=True)
class Leaf:
    """A certificate that a program presents, in the files `<stem>.crt` and `<stem>.key`."""

    stem: str
    authority: str
    user: str
    hosts: tuple[str, ...] = ()
    is_client: bool = True

    def renewed(self, files: Files, authority: Authority, now: datetime, lifetime: timedelta) -> Files:
        """Its two files: those that it has, for as long as they will do."""
        with suppress(KeyError, ValueError):
            present = read_identity(files[f"{self.stem}.crt"], files[f"{self.stem}.key"])
            if self._will_do(present.certificate, authority, now, lifetime):
                return pair_files(self.stem, present)
        return pair_files(self.stem, self._issue(authority, now, min(lifetime, authority.expiry - now)))

    def _issue(self, authority: Authority, now: datetime, lifetime: timedelta) -> Identity:
        if self.is_client:
            return new_client(self.user, (), now, lifetime, authority.signer, self.hosts)
        return new_server(self.user, self.hosts, now, lifetime, authority.signer)

    def _will_do(self, certificate: x509.Certificate, authority: Authority, now: datetime, lifetime: timedelta) -> bool:
        return (
            certificate.issuer == authority.signer.certificate.subject
            and _host_names(certificate) == set(map(_canonical, self.hosts))
            and certificate.not_valid_before_utc <= now < share_of_life(certificate, RENEW_AT)
            and certificate.not_valid_after_utc - issued_at(certificate) <= lifetime
        )


@dataclass(frozen=True, slots=True)
class Component:
    """One of the hub's programs: a workload, and the Secret that its pods mount."""

    name: str
    resource: Resource
    workload: str
    leaves: tuple[Leaf, ...]
    trusts: tuple[str, ...]
    """The authorities whose bundles it gets, as `<authority>.crt`."""
    signs_as: tuple[str, ...] = ()
    """The authorities whose keys it gets, as `<authority>-signer.key`."""
    other_files: Files = field(default_factory=dict)
    rereads_leaves: bool = True
    longest_run: timedelta | None = None

    def files(self, present: Files, authorities: Authorities, now: datetime, lifetime: timedelta) -> Files:
        """What its Secret should hold."""
        files = {**self.other_files, **{f"{name}.crt": authorities[name].bundle for name in self.trusts}}
        for name in self.signs_as:
            files |= pair_files(f"{name}-signer", authorities[name].signer)
        for leaf in self.leaves:
            files |= leaf.renewed(present, authorities[leaf.authority], now, lifetime)
        return files

    def must_restart(self, before: Files, after: Files, running_for: timedelta) -> bool:
        """No program here reads everything again by itself. Only a rollout proves that a new signer is in use, too."""
        if self.longest_run is not None and running_for >= self.longest_run:
            return True
        return self._read_once(before) != self._read_once(after)

    def _read_once(self, files: Files) -> Files:
        kept = dict(files)
        for leaf in self.leaves if self.rereads_leaves else ():
            with suppress(KeyError, ValueError):
                del kept[f"{leaf.stem}.key"]
                kept[f"{leaf.stem}.crt"] = x509.load_pem_x509_certificate(
                    kept[f"{leaf.stem}.crt"]
                ).issuer.public_bytes()
        return kept


def authority_names(settings: HubSettings) -> tuple[str, ...]:
    return CLUSTER, FRONT_PROXY, SERVICE_ACCOUNT, *(() if settings.etcd.external_secret else (ETCD,))


def components(settings: HubSettings, external_etcd: Files | None = None) -> list[Component]:
    """In the order in which they start. `external_etcd` holds the files of an etcd that is not the chart's."""
    has_etcd, name = not settings.etcd.external_secret, settings.name
    kubeconfig = {"kubeconfig": _kubeconfig(settings.server)}
    members = tuple(urlsplit(endpoint).hostname or "" for endpoint in settings.etcd.endpoints)
    etcd = Component("etcd", STATEFUL_SETS, f"{name}-etcd", (Leaf("tls", ETCD, "etcd", members + _LOOPBACK),), (ETCD,))
    api_server = Component(
        API_SERVER,
        DEPLOYMENTS,
        f"{name}-{API_SERVER}",
        leaves=(
            Leaf("tls", CLUSTER, "kube-apiserver", settings.server_names + _LOOPBACK, is_client=False),
            Leaf("front-proxy-client", FRONT_PROXY, "front-proxy-client"),
            *([Leaf("etcd-client", ETCD, "kube-apiserver-etcd-client")] if has_etcd else []),
        ),
        trusts=authority_names(settings),
        signs_as=(SERVICE_ACCOUNT,),
        other_files=external_etcd or {},
        longest_run=_LONGEST_RUN,
    )
    controller_manager = Component(
        CONTROLLER_MANAGER,
        DEPLOYMENTS,
        f"{name}-{CONTROLLER_MANAGER}",
        leaves=(Leaf("tls", CLUSTER, "system:kube-controller-manager"),),
        trusts=(CLUSTER,),
        signs_as=(CLUSTER, SERVICE_ACCOUNT),
        other_files=kubeconfig,
        rereads_leaves=False,  # client-go keeps a connection, and its old certificate, for up to five minutes
        longest_run=_LONGEST_RUN,
    )
    client = (Leaf("tls", CLUSTER, OPERATOR_USER),)
    operator = Component(OPERATOR, DEPLOYMENTS, settings.operator, client, (CLUSTER,), other_files=kubeconfig)
    return [*([etcd] if has_etcd else []), api_server, controller_manager, operator]


def kubeconfig_of(name: str, cluster: Json, user: Json) -> Json:
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": name, "user": user}],
    }


def _kubeconfig(server: str) -> bytes:
    cluster = {"server": server, "certificate-authority": f"{CLUSTER}.crt"}
    user = {"client-certificate": "tls.crt", "client-key": "tls.key"}
    return yaml.safe_dump(kubeconfig_of("hub", cluster, user)).encode()


def _host_names(certificate: x509.Certificate) -> set[str]:
    try:
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except x509.ExtensionNotFound:
        return set()
    return {str(name.value) for name in names}


def _canonical(host: str) -> str:
    """An IPv6 address has many spellings, and a certificate gives back only one."""
    try:
        return str(ipaddress.ip_address(host))
    except ValueError:
        return host
