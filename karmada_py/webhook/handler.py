"""Reviews the two policy kinds for `app/handlers.py`. It may change `schedulerName`, and never refuses anything."""

import asyncio
import logging

import kopf
from opentelemetry.trace import SpanKind

from karmada_py.api.policy import DEFAULT_SCHEDULER
from karmada_py.engine.detector.admission import PROBE, NameRule, Verdict
from karmada_py.kube.client import Client
from karmada_py.kube.errors import KubeError
from karmada_py.kube.resource import NAMESPACES, Key
from karmada_py.kube.transport import Limits
from karmada_py.manager.context import ControllerContext
from karmada_py.manager.kopf.runtime import KopfRuntime
from karmada_py.telemetry.admission import ERROR, AdmissionTelemetry
from karmada_py.telemetry.propagation import context_from_headers
from karmada_py.telemetry.spans import annotate, tracer
from karmada_py.webhook.cert_rotator import CertRotator
from karmada_py.webhook.server import Server
from karmada_py.workloads.fields import dig

log = logging.getLogger(__name__)

_LOOKUP_SECONDS = 3  # less than the API server waits for us, so that the user gets to see why we gave up


class PolicyWebhook:
    """The mutating webhook that gives new policies our scheduler name, with its server and its certificate."""

    def __init__(self, context: ControllerContext, runtime: KopfRuntime) -> None:
        """Raises `CannotListen` if the port is taken."""
        settings = context.config.admission
        self._rule = NameRule(settings.filtering, context.config.profiles)
        if self._rule.hands_out == DEFAULT_SCHEDULER and not settings.filtering.override_custom_schedulers:
            log.warning("The webhook will change nothing: give the first profile a scheduler name of its own")
        self._server = Server(settings.bind_address, settings.port)
        # Not the host's client: a standby must write its certificate too, and no review may wait behind a backlog.
        self._client = Client(context.client.connection, Limits(timeout=10))
        self._trust = CertRotator(context, self._client, self._server)
        self._telemetry = AdmissionTelemetry(self._trust.expiry)
        runtime.settings.admission.server = self._server
        context.in_background(self._run)

    async def _run(self) -> None:
        async with self._client, self._server.listening():
            await self._trust.run()

    async def review(
        self,
        body: kopf.Body,
        patch: kopf.Patch,
        warnings: list[str],
        dryrun: bool,
        headers: kopf.Headers,
        old: object = None,
        **_: object,
    ) -> None:
        if dryrun and PROBE in body.metadata.annotations:
            patch.metadata.annotations[PROBE] = self._rule.hands_out
            return
        spec = body.get("spec")
        if not isinstance(spec, dict) or not isinstance(requested := spec.get("schedulerName", ""), str):
            return  # the API server is about to say what is wrong with it
        key, operation = Key.of(dict(body)), "UPDATE" if old else "CREATE"
        with tracer.start_as_current_span("admit", context_from_headers(headers), SpanKind.SERVER) as span:
            try:
                name, decision = await self._decide(requested, key.namespace, old)
            except (KubeError, TimeoutError) as error:
                problem = str(error) or f"cannot get the namespace {key.namespace} in time"
                log.warning("Leaving the scheduler name of %s as it is: %s", key, problem)
                warnings.append(f"karmada-py left schedulerName as it is: {problem}")
                outcome = ERROR
            else:
                outcome = decision.value
                if name != requested:
                    patch.spec["schedulerName"] = name
            self._telemetry.decided(operation, outcome)
            stored = patch.spec.get("schedulerName", requested)
            notes = {"requested_scheduler": requested, "scheduler": stored, "decision": outcome}
            annotate(span, {"policy": str(key), "operation": operation, **notes})

    async def _decide(self, requested: str, namespace: str, old: object) -> Verdict:
        if isinstance(old, kopf.Body):
            return self._rule.on_update(requested, old.spec.get("schedulerName", ""))
        annotations = None
        if namespace and not self._rule.by_name_alone(requested):
            # A live read: one `kubectl apply` often holds both the namespace and the policy.
            async with asyncio.timeout(_LOOKUP_SECONDS):
                annotations = dig(await self._client.get(NAMESPACES, Key("", namespace)), "metadata", "annotations")
        return self._rule.on_create(requested, namespace, annotations or {})
