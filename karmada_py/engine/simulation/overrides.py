"""The warnings that delivery would give when it applies the override policies to a placed workload."""

from collections.abc import Iterator
from contextlib import suppress
from operator import methodcaller

from karmada_py.engine.simulation.state import State
from karmada_py.engine.simulation.workload import SimulatedWorkload
from karmada_py.workloads.overrides import OverrideFailed, applicable_overrides, apply_overrides


def override_warnings(state: State, work: SimulatedWorkload) -> list[str]:
    """Each once, however many clusters it holds for."""
    return list(dict.fromkeys(_on_each_cluster(state, work))) if work.key in state.with_init_containers else []


def _on_each_cluster(state: State, work: SimulatedWorkload) -> Iterator[str]:
    manifest = state.with_init_containers[work.key]
    policies = applicable_overrides(state.templates[work.key], state.image_overrides)
    for name in sorted(work.after.keys() & state.clusters.keys()) if policies else ():
        selects_cluster = methodcaller("matches", state.clusters[name])
        with suppress(OverrideFailed):  # the path may be one that an overrider which we did not keep makes
            yield from apply_overrides(manifest, policies, selects_cluster, state.interpreter).warnings
