"""The list of a member's APIs in its status. An API that did not answer keeps its last known entry."""

from collections import defaultdict

from karmada_py.api.cluster import APIEnablement, APIResource
from karmada_py.api.meta import Condition
from karmada_py.kube.discovery import Catalog

COMPLETE = "CompleteAPIEnablements"


def enablements(catalog: Catalog, known: tuple[APIEnablement, ...]) -> tuple[APIEnablement, ...]:
    if not catalog.served:
        return known
    found: dict[str, list[APIResource]] = defaultdict(list)
    for resource in sorted((served.resource for served in catalog.served), key=lambda resource: resource.plural):
        found[resource.api_version].append(APIResource(name=resource.plural, kind=resource.kind))
    entries = [APIEnablement(group_version=version, resources=tuple(kinds)) for version, kinds in found.items()]
    entries += [entry for entry in known if entry.group_version in catalog.failed]
    return tuple(sorted(entries, key=lambda entry: entry.group_version))


def completeness(catalog: Catalog) -> Condition:
    if not catalog.served:
        message = "Discovery failed, so the list is the last one known"
        return Condition(type=COMPLETE, status="False", reason="Empty", message=message)
    if catalog.failed:
        message = f"These did not answer, and keep their last known entries: {', '.join(sorted(catalog.failed))}"
        return Condition(type=COMPLETE, status="False", reason="Partial", message=message)
    return Condition(type=COMPLETE, status="True", reason="Complete", message="Every API answered")
