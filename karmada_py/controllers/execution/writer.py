"""The requests that make a member's object hold a manifest, whatever the manifest and whoever made the object."""

from dataclasses import dataclass

from karmada_py.api.base import Json
from karmada_py.kube.client import FIELD_MANAGER, Client
from karmada_py.kube.errors import ApiError, Conflict, Invalid
from karmada_py.kube.resource import Key, Resource
from karmada_py.workloads import takeover
from karmada_py.workloads.emptied_maps import may_have_emptied_map, with_maps_emptied
from karmada_py.workloads.fields import dig, objects_at
from karmada_py.workloads.interpreter.traits import SECRET, is_built_in
from karmada_py.workloads.member_state import MemberObjectState
from karmada_py.workloads.repeated_keys import with_repeats, without_repeating_lists, without_repeats

# No stored object has this version, and one that does not exist ignores it. So applying with it can only create.
_ONLY_IF_ABSENT = "1"


@dataclass(frozen=True, slots=True)
class ObjectWriter:
    """Writes the objects of one kind on one member. Raises Conflict if an object is no longer the one that was read."""

    client: Client
    resource: Resource

    async def take_fields(self, live: Json, manifest: Json, *, is_ours: bool) -> Json:
        """Makes us the owner of the fields that the manifest is to decide. Returns the object as it is then."""
        if is_ours and not _fields_to_take(live, manifest, is_ours):
            return live
        key, uid = Key.of(live), live["metadata"]["uid"]
        found = await self._read_again(live)
        if not objects_at(found, "metadata", "managedFields"):
            # An apply that states nothing has the server name a manager for all that is there.
            nothing = {"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": key._asdict() | {"uid": uid}}
            found = await self.client.apply(self.resource, nothing)
        if not (taken := _fields_to_take(found, manifest, is_ours)):
            return found
        return await self._patch(found, takeover.transferring_patch(found, taken, FIELD_MANAGER))

    async def write(self, body: Json, live: Json | None) -> Json:
        """Creates the object if `live` is None, and otherwise changes that very object."""
        precondition = {"uid": live["metadata"]["uid"]} if live else {"resourceVersion": _ONLY_IF_ABSENT}
        # Built-in kinds read null as empty, and a second write could roll their pods twice.
        if live and not is_built_in(self.resource.group) and may_have_emptied_map(live, body):
            body = await self._empty_maps(body, live)
        try:
            written = await self._apply(body, precondition)
        except ApiError as error:
            if (self.resource.group, self.resource.kind) != SECRET:
                raise
            raise _without_values(error, Key.of(body)) from None
        if takeover.is_inherited(written):
            return await self._patch(written, takeover.inheriting_patch(written))
        return written

    async def _empty_maps(self, body: Json, live: Json) -> Json:
        """Returns the body to apply next."""
        found = await self._read_again(live)
        if (emptied := with_maps_emptied(found, body, FIELD_MANAGER)) == found:
            return body
        return _after_own_write(body, found, await self.client.replace(self.resource, emptied))

    async def _read_again(self, live: Json) -> Json:
        """The cache keeps only some of the managed fields."""
        found = await self.client.get(self.resource, key := Key.of(live))
        if found is None or found["metadata"]["uid"] != live["metadata"]["uid"]:
            raise Conflict(f"{self.resource} {key} has been deleted on the member", 409, {})
        return found

    async def _apply(self, body: Json, precondition: Json) -> Json:
        unique = without_repeats(body)
        request = unique | {"metadata": unique["metadata"] | precondition}
        if unique == body:
            return await self.client.apply(self.resource, request, force=True)
        # Only a create or an update can carry a repeated key, so a dry run has the server merge all the rest.
        try:
            merged = await self.client.apply(self.resource, request, force=True, dry_run=True)
        except Invalid:
            # Where the list is immutable, as in a Pod or a Job, even the dry run may not shorten it.
            found = await self._read_again(request) if "uid" in precondition else None
            if found is None or (patch := takeover.sparing_patch(found, body, FIELD_MANAGER)) is None:
                raise
            rest = without_repeating_lists(body) | {"metadata": request["metadata"]}
            rest = _after_own_write(rest, found, await self._patch(found, patch))
            return await self.client.apply(self.resource, rest, force=True)
        if "uid" in precondition:
            return await self.client.replace(self.resource, with_repeats(merged, body))
        return await self.client.create(self.resource, body)

    async def _patch(self, live: Json, patch: Json) -> Json:
        version = live["metadata"]["resourceVersion"]
        return await self.client.merge_patch(self.resource, Key.of(live), patch, resource_version=version)


def _after_own_write(body: Json, before: Json, after: Json) -> Json:
    """A body that is conditional on the object's version must not conflict with our own preparation for it."""
    if body["metadata"].get("resourceVersion") != before["metadata"]["resourceVersion"]:
        return body
    return body | {"metadata": body["metadata"] | {"resourceVersion": after["metadata"]["resourceVersion"]}}


def _fields_to_take(live: Json, manifest: Json, is_ours: bool) -> list[Json]:
    own = takeover.own_updates(live, FIELD_MANAGER)
    if not is_ours:
        return own + [entry for entry in takeover.authors(live, manifest) if entry not in own]
    # Taking fields can restart pods, so on an object that is already ours it waits for an edit of the template.
    before, after = (MemberObjectState.of(each).template_revision for each in (live, manifest))
    return own + (takeover.co_authors(live, manifest) if before != after else [])


def _without_values(error: ApiError, key: Key) -> ApiError:
    """The server, or a webhook, may quote the Secret that it refuses."""
    fields = sorted({str(cause.get("field", "")) for cause in dig(error.status, "details", "causes") or ()} - {""})
    where = f" at {', '.join(fields)}" if fields and error.status.get("reason") == "Invalid" else ""
    message = f"cannot apply Secret {key}: HTTP {error.code}{where}; the member's answer is withheld"
    return type(error)(message, error.code, {"details": {"kind": dig(error.status, "details", "kind")}})


class Undeliverable(Exception):
    """Something on the member is in the way."""
