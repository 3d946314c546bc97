"""What must hold at every moment, judged from the recorded states. It shares no code with the operator.

A watch that lags can hide a violation, and cannot make one up.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import pairwise, takewhile

from karmada_py.sandbox.client import Json
from tests.support.chaos.soak import readings
from tests.support.chaos.soak.applications import (
    BAKE_SECONDS,
    CONFIG_MAPS,
    REPLICA_SETS,
    SERVICES,
    Application,
    Expected,
)
from tests.support.chaos.soak.recorder import HOST, Page, Seen
from tests.support.chaos.workloads import APPLICATIONS, BINDINGS, TEMPLATES


def false_successes(page: Page, namespace: str, name: str, *, is_autoscaled: bool = False) -> Iterator[str]:
    """The host says that a template has rolled out, or that its binding is healthy, only after the members have."""
    copies, templates = page.copies(namespace, name), page.of(HOST, TEMPLATES, namespace, name)

    def achieved(claim: Seen, image: str) -> dict[str, int]:
        done = {each: _rolled_out(states, image, claim.cuts[0][each]) for each, states in copies.items()}
        return {each: max(readings.replicas(seen.obj) for seen in found) for each, found in done.items() if found}

    for claim in _claims(templates):
        image, count = readings.image(claim.obj), 1 if is_autoscaled else readings.replicas(claim.obj)
        done = achieved(claim, image)
        if sum(done.values()) < count or not _steady_clusters(page, namespace, name) <= done.keys():
            yield f"its template reported {count} replicas of {image} rolled out, when the members had reached {done}"
    for claim in _claims(bindings := page.of(HOST, BINDINGS, namespace, f"{name}-deployment")):
        if not (template := _at(templates, int(claim.obj["spec"]["resource"].get("resourceVersion", 0)))):
            continue
        shares, done = readings.shares(claim.obj), achieved(claim, image := readings.image(template))
        if is_autoscaled:
            shares |= _scaled_down(claim, bindings, copies)
        if any(done.get(each, -1) < count for each, count in shares.items()):
            yield f"its binding reported {shares} of {image} healthy, when the members had reached {done}"


def skipped_stages(page: Page, app: Application, expected: Expected) -> Iterator[str]:
    """An image reaches a cluster only after it has rolled out and baked in each earlier stage that holds the app."""
    copies = page.copies(APPLICATIONS, app.name)
    old = {readings.image(states[0].obj) for states in copies.values() if states[0].obj and not states[0].cuts}
    if not old or (expected.is_replaced and any(not seen.obj for each in copies.values() for seen in each)):
        return  # a first delivery has no stages
    steady = _steady_clusters(page, APPLICATIONS, app.name)
    for cluster, states in copies.items():
        arrivals = {readings.image(seen.obj): seen for seen in reversed(states) if seen.obj}
        before = app.stages[: app.stages.index(cluster)] if cluster in app.stages else app.stages
        for image, earlier in ((image, each) for image in arrivals.keys() - old for each in steady & set(before)):
            done = _rolled_out(copies.get(earlier, []), image, arrivals[image].cuts[0][earlier])
            if not done:
                yield f"{image} reached {cluster} before it had rolled out on {earlier}"
            elif (baked := arrivals[image].time - _completed_at(done[0].obj)) < BAKE_SECONDS:
                yield f"{image} reached {cluster} after it had baked on {earlier} for only {baked:.1f} s"


def lost_needs(page: Page, app: Application) -> Iterator[str]:
    """No member loses a ConfigMap or a Service while a ReplicaSet there runs pods that use it."""
    for key, states in page.items():
        for seen in states if key.kind in (CONFIG_MAPS, SERVICES) else ():
            for running in () if seen.obj else _running(page, key.server, app.name, seen.version):
                if key.name == (app.name if key.kind == SERVICES else readings.config_map(running)):
                    yield f"{key.server} lost the {key.kind[1]} {key.name} while it ran {readings.image(running)}"


def lost_replicas(page: Page, app: Application, expected: Expected) -> Iterator[str]:
    """A copy shrinks only if enough replicas are available without it."""
    copies = page.copies(APPLICATIONS, app.name)
    for cluster, states in copies.items():
        for old, new in pairwise(states):
            if readings.replicas(new.obj) < readings.replicas(old.obj):
                first, last = new.cuts
                left = {each: _most_available(found, first[each], last[each]) for each, found in copies.items()}
                if sum(left.values()) < expected.least:
                    yield f"its copy on {cluster} shrank and left {left} available, of {expected.least}"


def needless_changes(page: Page, app: Application, expected: Expected) -> Iterator[str]:
    """The copies of an application that nobody has touched are left alone."""
    if expected.is_edited or expected.is_disturbed or expected.counts:
        return
    for cluster, states in page.copies(APPLICATIONS, app.name).items():
        held = [seen.obj and (seen.obj["metadata"]["uid"], seen.obj["spec"]) for seen in states]
        if states[0].cuts or any(each != held[0] for each in held):
            yield f"its copy on {cluster} was changed without need"


def _claims(states: Sequence[Seen]) -> list[Seen]:
    return [seen for seen in states if seen.cuts]


def _scaled_down(claim: Seen, bindings: Sequence[Seen], copies: Mapping[str, Sequence[Seen]]) -> dict[str, int]:
    """The binding's status learns of an autoscaler's choice before its spec does.

    The member must have had the share, which an autoscaler may lower before its pods are ready. And the share must not
    have been given in order to raise the reported count.
    """

    def was_raised(cluster: str) -> bool:
        earlier = (seen.obj for seen in reversed(bindings) if seen.version <= claim.version)
        *_, first = takewhile(lambda each: each and readings.shares(each).get(cluster) == shares[cluster], earlier)
        return readings.autoscaled_counts(first).get(cluster, shares[cluster]) < shares[cluster]

    shares, chosen = readings.shares(claim.obj), readings.autoscaled_counts(claim.obj)
    return {
        each: count
        for each, count in chosen.items()
        if count < shares.get(each, 0)
        and not was_raised(each)
        and any(
            readings.replicas(seen.obj) >= shares[each]
            for seen in copies.get(each, ())
            if seen.version <= claim.cuts[0][each]
        )
    }


def _at(states: Sequence[Seen], version: int) -> Json | None:
    return next((seen.obj for seen in reversed(states) if seen.version <= version), None)


def _rolled_out(states: Sequence[Seen], image: str, until: int) -> list[Seen]:
    had = (seen for seen in states if seen.version <= until and seen.obj and readings.image(seen.obj) == image)
    return [seen for seen in had if readings.is_rolled_out(seen.obj)]


def _completed_at(deployment: Json) -> float:
    """By the member's own record, which is rounded down."""
    return datetime.fromisoformat(readings.condition(deployment, "Progressing")["lastUpdateTime"]).timestamp()


def _steady_clusters(page: Page, namespace: str, name: str) -> set[str]:
    """Those that were in its placement all along."""
    bindings = page.of(HOST, BINDINGS, namespace, f"{name}-deployment")
    placements = [set(readings.shares(seen.obj)) for seen in bindings if seen.obj]
    return set.intersection(*placements) if placements else set()


def _running(page: Page, cluster: str, name: str, version: int) -> Iterator[Json]:
    """The ReplicaSets with pods, apart from those that only wait for the garbage collector."""
    deployment = _at(page.of(cluster, TEMPLATES, APPLICATIONS, name), version)
    living = {deployment["metadata"]["uid"]} if deployment else set()
    for key, states in page.items():
        if key[:2] == (cluster, REPLICA_SETS) and readings.replicas(found := _at(states, version)):
            owners = {owner["uid"] for owner in found["metadata"].get("ownerReferences", ())}
            if found["metadata"]["labels"]["app"] == name and owners <= living:
                yield found


def _most_available(states: Sequence[Seen], first: int, last: int) -> int:
    between = [_at(states, first), *(seen.obj for seen in states if first < seen.version <= last)]
    return max(map(readings.available, between))
