"""The indexes that each part of a divided Indexed Job runs. A part's range cannot change once its Job exists."""

from collections.abc import Iterable, Mapping

from karmada_py.engine.model.apportion import apportion


def index_ranges(total: int, targets: Mapping[str, int], fixed: Mapping[str, range]) -> dict[str, range]:
    """New parts share what the `fixed` ones leave, by their replicas. With too few of them, some indexes get none."""
    new = {name: targets[name] for name in sorted(targets) if name not in fixed}
    # While the parts are being created, it must not matter which of them have been seen yet.
    afresh = _split(range(total), dict(sorted(targets.items())))
    if all(afresh[name] == indexes for name, indexes in fixed.items()):
        return afresh
    ranges = dict(fixed) | dict.fromkeys(new, range(0))
    gaps = _gaps(total, fixed.values())[: len(new)]
    names = list(new)
    for gap, more in zip(gaps, apportion(len(new) - len(gaps), [len(gap) for gap in gaps]), strict=True):
        ranges |= _split(gap, {name: new[name] for name in names[: more + 1]})
        del names[: more + 1]
    return ranges


def _split(indexes: range, replicas: Mapping[str, int]) -> dict[str, range]:
    weights = list(replicas.values()) if any(replicas.values()) else [1] * len(replicas)
    ranges, start = {}, indexes.start
    for name, count in zip(replicas, apportion(len(indexes), weights), strict=True):
        ranges[name], start = range(start, start + count), start + count
    return ranges


def _gaps(total: int, taken: Iterable[range]) -> list[range]:
    gaps, start = [], 0
    for each in (*sorted(filter(None, taken), key=lambda each: each.start), range(total, total)):
        gaps.append(range(start, min(each.start, total)))
        start = max(start, each.stop)
    return [gap for gap in gaps if gap]
