"""Is anything on the members that no template asks for?"""

from karmada_py.cli.doctor.examination import Finding, Setup
from karmada_py.cli.leftovers.leftover import Leftover
from karmada_py.cli.leftovers.search import search
from karmada_py.kube.client import Client
from karmada_py.kube.errors import NotFound

_PRUNE = "karmada-py prune"


async def check(host: Client, setup: Setup) -> list[Finding]:
    if "execution" not in setup.controllers:
        return [Finding("ok", "Not searched, as the operator delivers nothing")]
    try:
        found = await search(host, reads_members=setup.searches_members)
    except NotFound:
        return [Finding("warning", "Not checked", "Install the CRDs, and run this again.")]
    findings = []
    if kept := [each for each in found.leftovers if each.work]:
        remedy = "They keep running until their templates return. If those are gone for good:"
        findings.append(Finding("warning", "Works whose template is missing", remedy, _lines(kept), _PRUNE))
    if lost := [each for each in found.leftovers if not each.work]:
        remedy = "Nothing updates or deletes them. Create their templates again, or:"
        findings.append(Finding("warning", "On a member, with no Work and no template", remedy, _lines(lost), _PRUNE))
    if found.gaps:
        remedy = "Run this where the members can be reached, as a user who may read their Secrets; or --skip-members."
        findings.append(Finding("warning", "Not searched", remedy, tuple(found.gaps)))
    pulling = sum(each.spec.sync_mode == "Pull" for each in found.clusters.values())
    unread = "Pull members" if pulling else ""
    unread = unread if setup.searches_members else "members"
    return findings or [Finding("ok", f"None found; {unread} were not searched" if unread else "None")]


def _lines(leftovers: list[Leftover]) -> tuple[str, ...]:
    return tuple(f"{each}: {each.cause}".removesuffix(": ") for each in leftovers)
