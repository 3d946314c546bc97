"""Keeps the hub's Secrets current, and restarts the pods that would not notice a change.

All state is in the Secrets, and each write depends on the version that was read. So the controller can stop at any
point, and needs no lease.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from cryptography import x509

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.hub.authority import ETCD, Authorities, Authority, serial
from karmada_py.hub.components import API_SERVER, OPERATOR, Component, Files, authority_names, components
from karmada_py.hub.errors import HubError
from karmada_py.hub.release import AUTHORITIES, Release, authorities_in, files_in, is_ready, restarted_at
from karmada_py.hub.settings import HubSettings
from karmada_py.hub.status import CertificateStatus, HubStatus
from karmada_py.kube.errors import KubeError
from karmada_py.kube.events import EventRecorder, Subject
from karmada_py.kube.resource import Key
from karmada_py.workloads.fields import dig

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Observed:
    """A component as it is in the cluster."""

    component: Component
    secret: Json | None
    workload: Json | None
    pods: list[Json]

    @property
    def is_rolled_out(self) -> bool:
        """Whether all its pods are ready, and none is from before the last restart that its Secret asked for."""
        if self.workload is None or len(self.pods) < self.workload["spec"]["replicas"]:
            return False
        wanted = restarted_at(self.secret)
        return all(is_ready(pod) and (not wanted or restarted_at(pod) == wanted) for pod in self.pods)


class Renewal:
    """The controller of the hub's certificates."""

    def __init__(self, release: Release, settings: HubSettings, events: EventRecorder) -> None:
        self._release, self._settings, self._events = release, settings, events

    async def reconcile(self, now: datetime, *, is_installed: bool) -> HubStatus:
        """Until the hub `is_installed` the operator gets no first Secret, so its pods wait instead of crashing."""
        problems: list[str] = []
        external = await self._external_etcd(problems)
        observed = [await self._observe(component) for component in components(self._settings, external)]
        secret = await self._release.secret(AUTHORITIES)
        revoked = str(dig(secret or {}, "metadata", "annotations", keys.HUB_REVOKED) or "").split(",")
        authorities = await self._advance_authorities(secret, revoked, observed, now)

        certificates = [*map(CertificateStatus.of_authority, authorities.values()), *_external_statuses(external)]
        rolling_out = []
        for each in observed:
            component, files = each.component, files_in(each.secret)
            if each.secret or component.name != OPERATOR or is_installed:
                try:
                    each = await self._renew(each, authorities, now)
                    files = files_in(each.secret)
                    await self._roll(each)
                except KubeError as error:  # the other components must not expire for it
                    problems.append(str(error))
            certificates += _leaf_statuses(component, files)
            if not each.is_rolled_out:
                rolling_out.append(f"{component.resource.kind.lower()}/{component.workload}")
        return HubStatus(
            namespace=self._settings.namespace,
            name=self._settings.name,
            certificates=tuple(certificates),
            rolling_out=tuple(rolling_out),
            revoked=tuple(
                name for name, each in authorities.items() if any(serial(one) in revoked for one in each.trusted)
            ),
            problems=tuple(problems),
        )

    async def _external_etcd(self, problems: list[str]) -> Files:
        """While the user's Secret is missing or unusable, the API server keeps the files that it has."""
        if not (name := self._settings.etcd.external_secret):
            return {}
        try:
            return await self._release.external_etcd(name)
        except HubError as error:
            present = files_in(await self._release.secret(API_SERVER))
            if not (kept := {file: content for file, content in present.items() if file.startswith("etcd-")}):
                raise
            problems.append(str(error))
            return kept

    async def _observe(self, component: Component) -> _Observed:
        secret, workload = await self._release.secret(component.name), await self._release.workload(component)
        return _Observed(component, secret, workload, await self._release.pods(workload) if workload else [])

    async def _advance_authorities(
        self, secret: Json | None, revoked: list[str], observed: list[_Observed], now: datetime
    ) -> Authorities:
        lifetime, names, stored = (
            self._settings.authority_lifetime,
            authority_names(self._settings),
            authorities_in(secret),
        )
        present = {name: stored.get(name) or Authority.new(name, now, lifetime) for name in names}
        settled = all(each.is_rolled_out and not self._must_restart(each, present, now) for each in observed)
        wanted = {
            name: each.advanced(now, lifetime, settled=settled, revoked=revoked) for name, each in present.items()
        }
        if changed := [name for name in names if wanted[name] != stored.get(name)]:
            files = {file: content for each in wanted.values() for file, content in each.files().items()}
            secret = await self._release.store(AUTHORITIES, secret, files, {})
            steps = (f"{name} {_step(stored.get(name), wanted[name])}" for name in changed)
            self._announce(secret, "AuthoritiesChanged", "; ".join(steps))
        return wanted

    def _must_restart(self, observed: _Observed, authorities: Authorities, now: datetime) -> bool:
        component, secret, present = observed.component, observed.secret, files_in(observed.secret)
        if secret is None:  # a pod that waits for its Secret starts with the new one anyway
            return any(dig(pod, "status", "phase") == "Running" for pod in observed.pods)
        wanted = component.files(present, authorities, now, self._settings.certificate_lifetime)
        try:
            running_for = now - datetime.fromisoformat(restarted_at(secret) or secret["metadata"]["creationTimestamp"])
        except (ValueError, TypeError):  # someone has edited the annotation, and a restart writes it anew
            return True
        return component.must_restart(present, wanted, running_for)

    async def _renew(self, observed: _Observed, authorities: Authorities, now: datetime) -> _Observed:
        component, present = observed.component, files_in(observed.secret)
        wanted = component.files(present, authorities, now, self._settings.certificate_lifetime)
        restarts = self._must_restart(observed, authorities, now)
        if wanted == present and not restarts:
            return observed
        annotations = {keys.HUB_RESTARTED_AT: now.isoformat()} if restarts else {}
        secret = await self._release.store(component.name, observed.secret, wanted, annotations)
        if changed := [name for name in sorted(wanted) if name.endswith(".crt") and wanted[name] != present.get(name)]:
            self._announce(secret, "CertificatesRenewed", f"wrote {', '.join(changed)}")
        return _Observed(component, secret, observed.workload, observed.pods)

    async def _roll(self, observed: _Observed) -> None:
        """As `kubectl rollout restart` does, so the workload's own strategy keeps enough pods running."""
        wanted, workload = restarted_at(observed.secret), observed.workload
        if workload and wanted and restarted_at(workload["spec"]["template"]) != wanted:
            patch = {"spec": {"template": {"metadata": {"annotations": {keys.HUB_RESTARTED_AT: wanted}}}}}
            await self._release.client.merge_patch(observed.component.resource, Key.of(workload), patch)
            log.info("Restarting %s %s", observed.component.resource.kind, Key.of(workload))

    def _announce(self, secret: Json, reason: str, message: str) -> None:
        log.info("Secret %s: %s", Key.of(secret), message)
        self._events.normal(Subject.of(secret), reason, message, topic=secret["metadata"]["resourceVersion"])


def _step(before: Authority | None, after: Authority) -> str:
    if before is None:
        return "was created"
    if after.signer != before.signer:
        return "signs with its successor"
    return "has a successor" if after.successor != before.successor else "no longer trusts its predecessor"


def _certificates(pem: bytes) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(pem)
    except ValueError:
        return []


def _leaf_statuses(component: Component, files: Files) -> Iterator[CertificateStatus]:
    for leaf in component.leaves:
        for certificate in _certificates(files.get(f"{leaf.stem}.crt", b""))[:1]:
            yield CertificateStatus.of_leaf(f"{component.name}/{leaf.stem}", certificate)


def _external_statuses(files: Files) -> Iterator[CertificateStatus]:
    if bundle := _certificates(files.get(f"{ETCD}.crt", b"")):
        yield CertificateStatus.of_external(ETCD, max(bundle, key=lambda each: each.not_valid_after_utc))
    for certificate in _certificates(files.get("etcd-client.crt", b""))[:1]:
        yield CertificateStatus.of_external(f"{API_SERVER}/etcd-client", certificate)
