"""Are the certificates of a hub being renewed? Its controller leaves their dates in the hub, and beside its pods."""

from collections.abc import Iterator
from datetime import UTC, datetime

from karmada_py.api import keys
from karmada_py.api.base import format_time
from karmada_py.cli.doctor.examination import Finding, Setup
from karmada_py.hub.release import CONFIG_MAPS
from karmada_py.hub.status import HUB_NAMESPACE, CertificateStatus, HubStatus
from karmada_py.kube.client import Client, ListOptions
from karmada_py.kube.errors import Forbidden


async def check(host: Client, setup: Setup) -> list[Finding]:
    """Nothing, unless the host is a hub."""
    return await _examine(host, HUB_NAMESPACE)


async def check_from_outside(cluster: Client, setup: Setup) -> list[Finding]:
    """Nothing, unless the cluster runs the pods of a hub. This works while the hub is down."""
    return await _examine(cluster, setup.lease.namespace if setup.lease else "karmada-system", is_outside=True)


async def _examine(client: Client, namespace: str, *, is_outside: bool = False) -> list[Finding]:
    try:
        config_maps = await client.list(CONFIG_MAPS, ListOptions(namespace, f"{keys.HUB_STATUS}=true"))
    except Forbidden:
        return []
    findings: list[Finding] = []
    for config_map in config_maps:
        try:
            status = HubStatus.in_config_map(config_map)
        except ValueError:
            message = f"Cannot read the ConfigMap {namespace}/{config_map['metadata']['name']}"
            findings.append(Finding("warning", message, "Delete it, and the hub controller writes it again."))
            continue
        findings += judge(status, datetime.now(UTC))
        if is_outside:
            message, remedy = "This cluster only runs the hub's pods", "For the other checks, use the hub's kubeconfig:"
            command = f"karmada-py hub kubeconfig -n {status.namespace} --name {status.name}"
            findings.append(Finding("ok", message, remedy, command=command))
    return findings


def judge(status: HubStatus, now: datetime) -> Iterator[Finding]:
    logs = f"kubectl -n {status.namespace} logs deployment/{status.name}-controller"
    mend = (
        "The hub controller renews them once it runs and its rollouts finish. In the cluster that runs the hub's pods:"
    )
    by_expiry = sorted(status.certificates, key=lambda each: each.expires)
    late = [each for each in by_expiry if each.overdue <= now]
    if expired := [each for each in late if each.expires <= now and not each.is_external]:
        yield Finding("failed", "Certificates have expired", mend, _dates(expired), logs)
    if overdue := [each for each in late if each.expires > now and not each.is_external]:
        yield Finding("warning", "Certificates should have been renewed by now", mend, _dates(overdue), logs)
    if external := [each for each in late if each.is_external]:
        remedy = "Put new ones in the Secret that hub.etcd.external.secretName names."
        if external[0].expires <= now:
            yield Finding("failed", "The external etcd's certificates have expired", remedy, _dates(external))
        else:
            yield Finding("warning", "The external etcd's certificates expire soon", remedy, _dates(external))
    if by_expiry and not late:
        first = f"{by_expiry[0].name}, at {format_time(by_expiry[0].expires)}"
        yield Finding("ok", f"{len(by_expiry)} certificates are current; the first to expire is {first}")
    if status.problems:
        yield Finding("failed", "The hub controller cannot do all its work", "", status.problems, logs)
    if status.revoked:
        remedy = "They are dropped after three rollouts, which needs nothing from you."
        yield Finding("warning", "Revoked authorities are still trusted", remedy, status.revoked)
    if status.rolling_out:
        remedy = "This passes after a renewal or an upgrade. If it lasts, look at the pods: renewals wait for them."
        command = f"kubectl -n {status.namespace} get pods"
        yield Finding("warning", "Pods are restarting, or not ready", remedy, status.rolling_out, command)


def _dates(certificates: list[CertificateStatus]) -> tuple[str, ...]:
    return tuple(f"{each.name}: valid until {format_time(each.expires)}" for each in certificates)
