"""Can the API server call the webhook? It ignores a failed call, so only a dry run shows."""

from collections.abc import Iterator
from datetime import UTC, datetime

import orjson

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.api.policy import ClusterPropagationPolicy, PropagationPolicy
from karmada_py.cli.doctor.examination import Finding, Setup
from karmada_py.cli.membership.clusters import LIMITS
from karmada_py.kube.client import Client
from karmada_py.kube.errors import Forbidden, ServerError
from karmada_py.kube.resource import Key, Resource
from karmada_py.kube.transport import Transport
from karmada_py.webhook.bundle import WEBHOOK_CONFIGURATIONS, host_names, trusted
from karmada_py.workloads.fields import dig

_POLICIES = Resource.of(PropagationPolicy)
_INSTALL = "Install it with the Helm chart, or from examples/admission/webhook.yaml."


async def check(host: Client, setup: Setup) -> list[Finding]:
    settings, off = setup.config.admission, [Finding("ok", "Not in use")]
    name = f"{WEBHOOK_CONFIGURATIONS.kind} {settings.webhook_configuration}"
    try:
        configuration = await host.get(WEBHOOK_CONFIGURATIONS, Key("", settings.webhook_configuration))
    except Forbidden:
        if settings.enabled:
            raise
        return off
    if configuration is None:
        return [Finding("failed", f"There is no {name}", _INSTALL)] if settings.enabled else off
    webhooks = configuration.get("webhooks", ())
    findings = list(_flaws(webhooks))
    if not all(trusted(webhook, datetime.now(UTC)) for webhook in webhooks):
        remedy = f"Run the operator with admission.enabled, and it adds its own. If you do not want it, delete {name}."
        return [*findings, Finding("failed", "Its caBundle has no valid certificate", remedy)]
    if handed_out := await _probe(host):
        return [*findings, Finding("ok", f"It answers, and hands out the name {handed_out}")]
    remedy = (
        f"Check that a replica is ready, and that the API server can reach {', '.join(host_names(configuration))}: "
        "the Service's selector and port, network policies, firewalls. The API server's log has the cause."
    )
    return [*findings, Finding("failed", "It does not answer, so new policies keep the name that they have", remedy)]


def _flaws(webhooks: list[Json]) -> Iterator[Finding]:
    if any(webhook["failurePolicy"] != "Ignore" for webhook in webhooks):
        yield Finding("warning", "No policy can be applied while it is down", "Set its failurePolicy to Ignore.")
    rules = [rule for webhook in webhooks for rule in webhook.get("rules", ())]
    if uncovered := tuple(
        f"{operation} of {plural}"
        for plural in (PropagationPolicy.KIND.plural, ClusterPropagationPolicy.KIND.plural)
        for operation in ("CREATE", "UPDATE")
        if not any(_covers(rule, operation, plural) for rule in rules)
    ):
        yield Finding("failed", "It is not called for", "Add these to its rules.", uncovered)


def _covers(rule: Json, operation: str, plural: str) -> bool:
    wanted = {
        "apiGroups": _POLICIES.group,
        "apiVersions": _POLICIES.version,
        "resources": plural,
        "operations": operation,
    }
    return all({value, "*", "*/*"}.intersection(rule[field]) for field, value in wanted.items())


async def _probe(host: Client) -> str:
    """The name that the webhook hands out; empty if it was not reached."""
    draft = {
        "apiVersion": _POLICIES.api_version,
        "kind": _POLICIES.kind,
        "metadata": {"generateName": "karmada-py-doctor-", "annotations": {keys.ADMISSION_PROBE: ""}},
        "spec": {"resourceSelectors": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "none"}], "placement": {}},
    }
    action, path = "create a policy in a dry run", f"{_POLICIES.path('default')}?dryRun=All"
    transport = Transport(host.connection, LIMITS, may_write=lambda: True)
    try:
        answer = await transport.request(action, "POST", path, orjson.dumps(draft))
    except ServerError as error:
        if "failed calling webhook" not in str(error):  # as with failurePolicy: Fail
            raise
        return ""
    finally:
        await transport.close()
    return str(dig(orjson.loads(answer), "metadata", "annotations", keys.ADMISSION_PROBE) or "")
