"""Whether a watch that failed can go on from where it stopped.

An API server answers 410 for a version that is too old. It accepts one from a history that a restore of etcd has
undone, and then reports neither what was undone nor the changes that use those version numbers again.
"""

from contextlib import aclosing
from dataclasses import replace
from typing import Any

from karmada_py.kube.client import EVERYTHING, Client, ListOptions
from karmada_py.kube.store import Store, version_number, version_of


async def can_resume(client: Client, store: Store[Any], since: str, selection: ListOptions = EVERYTHING) -> bool:
    """Reads at most one object: a restore that undid any change in the store undid the latest one too."""
    resume_at, change = version_number(since), store.latest_change()
    if not resume_at:
        return False
    if change:
        name = change.key.name.replace("\\", "\\\\").replace(",", "\\,").replace("=", "\\=")
        fields = ",".join(filter(None, [selection.fields, f"metadata.name={name}"]))
        selection = replace(selection, namespace=change.key.namespace, fields=fields)
    async with aclosing(client.pages(store.resource, selection, size=1)) as pages:
        page = await anext(pages)
    if version_number(page.resource_version) < max(resume_at, store.newest_version()):
        return False
    found = version_of(page.items[0]) if page.items else None
    if change is None:
        return found is None or found > resume_at
    if found is None:
        return change.is_deletion
    return found > max(resume_at, change.version) or (found == change.version and not change.is_deletion)
