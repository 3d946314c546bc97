"""The answer of `plugins`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial

from karmada_py.api.base import Json
from karmada_py.api.config import OperatorConfig
from karmada_py.cli.reports.documents import render
from karmada_py.cli.reports.phrases import counted
from karmada_py.cli.reports.terminal import Report
from karmada_py.cli.simulation.stopwatch import Cost, Stopwatch
from karmada_py.engine.framework.profile import Profile
from karmada_py.engine.simulation.replay import Replay, Slot, slots_of, without


@dataclass(frozen=True, slots=True)
class Measured:
    """A replay of every decision, and what each plugin cost in it."""

    replay: Replay
    stopwatches: Mapping[str, Stopwatch]

    def cost(self, slot: Slot) -> Cost:
        return self.stopwatches[slot.profile].costs[slot.point, slot.name]


def print_plugins(
    report: Report, config: OperatorConfig, profiles: Mapping[str, Profile], measured: Measured | None
) -> None:
    headers = ("PLUGIN", "POINT", ">WEIGHT", *((">RAN", ">SKIPPED", ">MS", ">CHANGES") if measured else ()))
    for name, profile in profiles.items():
        replayed = f", on {counted(measured.replay.workloads.get(name, 0), 'workload')}" if measured else ""
        report.section(f"Profile {name}{replayed}")
        report.table(headers, list(slots_of(profile)), partial(_row, measured))
    report.section()
    if measured is None:
        report.say("Add -f or --live to see what each one costs and changes.")
        return
    report.say("CHANGES counts the placements that would differ without the plugin.")
    if measured.replay.idle:
        names = ", ".join(dict.fromkeys(slot.name for slot in measured.replay.idle))
        report.say(
            f"These scores change none: {names}. They may still matter to other work, or when the fleet changes."
        )
        report.section("This config turns them off:")
        report.verbatim(render(_suggested(config, measured.replay), "yaml"))
    elif any(measured.replay.workloads.values()):
        report.say("There is no score plugin to turn off.")


def plugins_json(config: OperatorConfig, profiles: Mapping[str, Profile], measured: Measured | None) -> Json:
    def plugin(slot: Slot, weight: int | None) -> Json:
        facts = {**asdict(measured.cost(slot)), "changes": measured.replay.differences[slot]} if measured else {}
        return {"name": slot.name, "point": slot.point, "weight": weight, **facts}

    return {
        "profiles": [
            {
                "name": name,
                "workloads": measured.replay.workloads.get(name, 0) if measured else None,
                "plugins": [plugin(*entry) for entry in slots_of(profile)],
            }
            for name, profile in profiles.items()
        ],
        "suggestedConfig": _suggested(config, measured.replay) if measured and measured.replay.idle else None,
    }


def _row(measured: Measured | None, entry: tuple[Slot, int | None]) -> list[str]:
    slot, weight = entry
    cells = [slot.name, slot.point, str(weight or "-")]
    if measured:
        cost = measured.cost(slot)
        cells += [str(cost.runs), str(cost.skips), f"{cost.seconds * 1000:.2f}", str(measured.replay.differences[slot])]
    return cells


def _suggested(config: OperatorConfig, replay: Replay) -> Json:
    changed = without(config, replay.idle).model_dump(mode="json", exclude_defaults=True)
    return {"apiVersion": config.api_version, "kind": config.kind, **changed}
