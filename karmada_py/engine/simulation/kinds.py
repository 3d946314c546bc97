"""What a plan has to say about how its kinds are interpreted."""

from collections.abc import Iterator

from karmada_py.engine.model.request import Request, Strategy
from karmada_py.engine.simulation.plan import Plan
from karmada_py.workloads.interpreter.traits import is_built_in


def kinds_without_crd(plan: Plan) -> list[str]:
    """The custom kinds whose CRD was not given, where a `scale` subresource in it would change the plan."""
    state, found = plan.state, set[str]()
    for work in plan.works:
        group, kind = work.key[:2]
        if is_built_in(group) or (group, kind) in state.defined_kinds or not work.binding:
            continue
        if (template := state.templates.get(work.key)) is None or (placement := work.binding.spec.placement) is None:
            continue
        rule = state.interpreter.rule_of(template)
        is_settled = rule.has_replicas or rule.get_components is not None or not rule.is_divisible
        if not is_settled and (state.quotas or Strategy.of(placement) is not Strategy.DUPLICATED):
            found.add(f"{kind}.{group}")
    return sorted(found)


def still_divided(plan: Plan) -> Iterator[str]:
    """A warning for each workload that was divided before its kind was known not to be divisible."""
    for work in plan.works:
        template = plan.state.templates.get(work.key)
        if template and not template.is_divisible and work.binding and Request.of(work.binding).is_divided:
            yield (
                f"{work.key}: its kind should not be divided, but it already was, and so it stays; "
                "give it a Duplicated policy to have a whole copy on each cluster"
            )
