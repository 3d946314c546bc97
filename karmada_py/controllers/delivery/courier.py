"""Puts one object on a member, or takes it off. Every write to a member is here, behind a check of ownership."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.api.work import Work
from karmada_py.controllers.delivery.member_objects import MemberView
from karmada_py.controllers.placement.scheduling import TRACE_ANNOTATION
from karmada_py.kube.client import FIELD_MANAGER, Client
from karmada_py.kube.errors import AlreadyExists, ApiError, Conflict, NotFound
from karmada_py.kube.resource import NAMESPACES, Key, Resource
from karmada_py.telemetry.propagation import context_from
from karmada_py.telemetry.spans import annotate, tracer
from karmada_py.workloads import management
from karmada_py.workloads.drift import covers, fields_digest, fingerprint
from karmada_py.workloads.fields import dig
from karmada_py.workloads.inheritance import inheriting_patch, is_inherited
from karmada_py.workloads.kinds import Kinds
from karmada_py.workloads.manifest import portable
from karmada_py.workloads.retention import manifest_to_apply
from karmada_py.workloads.template import TemplateKey

# No stored object has this version, and one that does not exist ignores it. So applying with it can only create.
_ONLY_IF_ABSENT = "1"


class Undeliverable(Exception):
    """Something on the member is in the way."""


@dataclass(frozen=True, slots=True)
class Survey:
    """How one object stands on the member."""

    resource: Resource
    manifest: Json = field(repr=False)
    live: Json | None = field(repr=False)
    """None unless it exists and is ours."""
    to_apply: Json | None = field(repr=False)
    """None if the member has it as it should be."""
    is_autoscaled: bool = False


class Courier:
    def __init__(self, host_client: Client, view: MemberView, kinds: Kinds, work: Work) -> None:
        self._host_client, self._view, self._kinds, self._work = host_client, view, kinds, work
        self._client = view.connection.client

    async def survey(self, manifest: Json) -> Survey:
        """Only reads. Raises Undeliverable."""
        meta, key = self._work.metadata, TemplateKey.of_manifest(manifest)
        resource = await self._view.watch((manifest["apiVersion"], key.kind))
        if resource is None:
            raise Undeliverable(f"the member does not serve {manifest['apiVersion']} {key.kind}")
        manifest = management.as_managed(manifest, meta.namespace, meta.name)
        manifest = management.with_marks(manifest, {}, {management.FIELDS_DIGEST: fields_digest(manifest)})
        is_new = not self._work.status.conditions and key not in self._view.contested
        live = await self._view.read(resource, Key.of(manifest), is_new=is_new)
        self._view.contested.discard(key)
        if live is None:
            return Survey(resource, manifest, None, _on_condition(manifest, resourceVersion=_ONLY_IF_ABSENT))
        is_ours = management.is_ours(live, meta.namespace)
        if not is_ours and not management.may_take_over(live, manifest):
            raise Undeliverable(
                f"{key} exists on the member and is not ours; to take it over, set conflictResolution to Overwrite"
            )
        if "deletionTimestamp" in live["metadata"]:
            raise Undeliverable(f"{key} is being deleted on the member, and will be made again when it is gone")
        scaled = self._kinds.rule_for(manifest).replicas is not None and await self._view.is_autoscaled(key)
        known, now = self._view.in_step.get(key), _state(manifest, live, scaled)
        if known != now:
            wanted = manifest_to_apply(manifest, live, self._kinds, autoscaled=scaled)
            # After a start nothing is known, and a comparison saves applying everything once more.
            if known is not None or not covers(live, wanted) or is_inherited(live):
                wanted = _on_condition(wanted, uid=live["metadata"]["uid"])
                return Survey(resource, manifest, live if is_ours else None, wanted, scaled)
            self._view.in_step[key] = now
        return Survey(resource, manifest, live, None, scaled)

    async def apply(self, survey: Survey, body: Json) -> Json:
        key = TemplateKey.of_manifest(body)
        with self._span("apply", key):
            try:
                live = await self._apply(survey.resource, body)
            except NotFound as error:
                if dig(error.status, "details", "kind") != NAMESPACES.plural:
                    raise
                await self._create_namespace(key.namespace)
                live = await self._apply(survey.resource, body)
            if is_inherited(live):
                patch, version = inheriting_patch(live), live["metadata"]["resourceVersion"]
                live = await self._client.merge_patch(survey.resource, Key.of(live), patch, resource_version=version)
        self._view.observe(live)
        self._view.in_step[key] = _state(survey.manifest, live, survey.is_autoscaled)
        return live

    async def remove(self, manifest: Json, *, preserve: bool, may_go: Callable[[], Awaitable[bool]]) -> bool:
        """Deletes the object or, with `preserve`, only our marks. False if `may_go`, asked last, says no."""
        key = Key.of(manifest)
        served = await self._view.connection.discovery.resolve(manifest["apiVersion"], manifest["kind"])
        live = await self._client.get(served.resource, key) if served else None
        if served is None or live is None or not management.is_ours(live, self._work.metadata.namespace):
            return True
        if not await may_go():
            return False
        meta = live["metadata"]
        with self._span("release" if preserve else "delete", TemplateKey.of_manifest(manifest)):
            if preserve:
                patch = management.releasing_patch(live, FIELD_MANAGER)
                await self._client.merge_patch(served.resource, key, patch, resource_version=meta["resourceVersion"])
            else:
                await self._client.delete(served.resource, key, uid=meta["uid"])
        self._view.forget(live)
        return True

    async def _apply(self, resource: Resource, body: Json) -> Json:
        try:
            return await self._client.apply(resource, body, force=True)
        except ApiError as error:
            if isinstance(error, Conflict):
                self._view.contested.add(TemplateKey.of_manifest(body))
            if (resource.group, resource.kind) != ("", "Secret"):
                raise
            raise _without_values(error, Key.of(body)) from None

    async def _create_namespace(self, name: str) -> None:
        """With the labels that it has on the host, since some of them decide how pods are admitted."""
        on_host: Json = dig(await self._host_client.get(NAMESPACES, Key("", name)), "metadata") or {}
        labels, annotations = (portable(on_host.get(section) or {}) for section in ("labels", "annotations"))
        if labels.get(keys.SKIP_AUTO_PROPAGATION) == "true":
            raise Undeliverable(f"the member lacks namespace {name}, which is labelled {keys.SKIP_AUTO_PROPAGATION}")
        metadata = {
            "name": name,
            "labels": labels,
            "annotations": annotations | {management.MADE_FOR_WORKLOADS: "true"},
        }
        with suppress(AlreadyExists):
            await self._client.create(NAMESPACES, {"apiVersion": "v1", "kind": NAMESPACES.kind, "metadata": metadata})

    @contextmanager
    def _span(self, name: str, key: TemplateKey) -> Iterator[None]:
        context = context_from(self._work.metadata.annotations.get(TRACE_ANNOTATION))
        with tracer.start_as_current_span(name, context) as span:
            annotate(span, {"workload": str(key), "cluster": self._view.connection.name})
            yield


def _state(manifest: Json, live: Json, is_autoscaled: bool) -> str:
    return f"{fingerprint(manifest, live)} {is_autoscaled}"


def _on_condition(manifest: Json, **preconditions: str) -> Json:
    """So that an object which somebody has put there since we looked is not overwritten."""
    return manifest | {"metadata": manifest["metadata"] | preconditions}


def _without_values(error: ApiError, key: Key) -> ApiError:
    """The server, or a webhook, may quote the Secret that it refuses."""
    fields = sorted({str(cause.get("field", "")) for cause in dig(error.status, "details", "causes") or ()} - {""})
    where = f" at {', '.join(fields)}" if fields and error.status.get("reason") == "Invalid" else ""
    message = f"cannot apply Secret {key}: HTTP {error.code}{where}; the member's answer is withheld"
    return type(error)(message, error.code, {"details": {"kind": dig(error.status, "details", "kind")}})
