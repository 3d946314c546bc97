"""The answer of `capacity`."""

from karmada_py.api.base import Json
from karmada_py.cli.reports.documents import reference
from karmada_py.cli.reports.phrases import counted, name_of, placement
from karmada_py.cli.reports.terminal import Report, warn
from karmada_py.engine.model.resources import spell
from karmada_py.engine.simulation.growth import Estimate
from karmada_py.engine.simulation.plan import Plan


def warn_about_overfilling(report: Report, plan: Plan) -> None:
    if names := [use.cluster for use in plan.use if use.is_overfilled]:
        warn(
            f"there is more work than room on {report.listed(names)}. Duplicated and static weights ignore capacity,"
            " so such work counts as waiting only with --plugins='*,ResourceFit'"
        )


def print_estimate(report: Report, estimate: Estimate, namespace: str) -> None:
    like, waiting = estimate.like, len(estimate.helped) + len(estimate.over_limit) + len(estimate.beyond_help)
    if not waiting:
        report.section("No work is waiting, so no more clusters are needed.")
        return
    if estimate.helped:
        report.table(
            ("WORKLOAD", "WOULD RUN ON"),
            estimate.helped,
            lambda work: (name_of(work.key, namespace), placement(report, work.after)),
        )
    if estimate.over_limit:
        report.section(f"Still waiting at the limit of {counted(estimate.limit, 'cluster')}; raise --limit:")
        report.say(report.listed([name_of(work.key, namespace) for work in estimate.over_limit]), indent=2)
    if estimate.beyond_help:
        report.section("No number of them would help:")
        report.entries(estimate.beyond_help, lambda entry: (name_of(entry[0].key, namespace), entry[1]))
    added = f"{counted(len(estimate.clusters), 'more cluster')} like {like.name}"
    placed = f"{len(estimate.helped)} of {counted(waiting, 'waiting workload')}"
    unhelped = f"{counted(waiting, 'workload')} would still wait."
    report.section(f"{added} would place {placed}." if estimate.helped else unhelped)
    if shape := ", ".join(f"{spell(name, amount)} {name}" for name, amount in like.supply.allocatable.items()):
        report.say(f"A cluster like {like.name} has {shape}.")


def estimate_json(estimate: Estimate) -> Json:
    return {
        "like": estimate.like.name,
        "limit": estimate.limit,
        "clustersNeeded": len(estimate.clusters),
        "placed": [{**reference(work.key), "after": work.after} for work in estimate.helped],
        "overLimit": [reference(work.key) for work in estimate.over_limit],
        "beyondHelp": [{**reference(work.key), "why": why} for work, why in estimate.beyond_help],
    }
