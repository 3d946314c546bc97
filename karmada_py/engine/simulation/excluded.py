"""Objects that a policy selects, and that stay on the host all the same."""

from karmada_py.engine.detector import PolicyKey, match
from karmada_py.engine.simulation.state import State
from karmada_py.engine.simulation.workload import SimulatedWorkload


def selecting_in_vain(state: State, work: SimulatedWorkload) -> list[PolicyKey]:
    """The policies that select an excluded template, the best first. Its detection says why it is excluded."""
    if work.detection is None or not work.detection.excluded:
        return []
    found = match(state.policies, state.templates[work.key])
    return [PolicyKey.of(found.winner), *(loser.policy for loser in found.losers)] if found.winner else []
