"""Metrics for quotas. Amounts are in cores, bytes or pieces."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from opentelemetry import metrics
from opentelemetry.metrics import Counter, Observation

from karmada_py.engine.model.resources import CPU
from karmada_py.engine.quota.ledger import Account

_PREFIX = "karmada_quota_"


def observe_quotas(accounts: Callable[[], Sequence[Account]], forbidden: Callable[[], Mapping[str, bool]]) -> None:
    """Call it after the meter provider is set."""

    def gauge(name: str, description: str, read: Callable[[], Iterable[Observation]]) -> None:
        meter = metrics.get_meter("karmada_py")
        meter.create_observable_gauge(_PREFIX + name, [lambda _: read()], description=description)

    def each(read: Callable[[Account], int]) -> Callable[[], Iterable[Observation]]:
        return lambda: [Observation(read(account), _labels(account)) for account in accounts()]

    gauge("amount", "How a quota stands on a resource.", lambda: [o for a in accounts() for o in _amounts(a)])
    gauge("waiting_workloads", "Workloads that ask for more than they have.", each(lambda account: account.waiting))
    gauge("ready", "0 while something is wrong with the quota.", each(lambda account: int(not account.flaws)))
    gauge(
        "kind_forbidden",
        "1 while the kind may not be read, so that its quotas are not followed.",
        lambda: [Observation(int(is_forbidden), {"kind": kind}) for kind, is_forbidden in forbidden().items()],
    )


def reclaim_counter() -> Counter:
    meter = metrics.get_meter("karmada_py")
    return meter.create_counter(f"{_PREFIX}reclaimed_replicas_total", description="Replicas that were taken back.")


def _labels(account: Account) -> dict[str, str]:
    return {"kind": account.key.kind, "quota": account.key.path}


def _amounts(account: Account) -> Iterator[Observation]:
    for resource, share in account.shares.items():
        amounts = {"used": share.used, "request": share.request, "runtime": share.runtime}
        for part, amount in {**amounts, "min": account.min.get(resource), "max": account.max.get(resource)}.items():
            if amount is not None:
                labels = _labels(account) | {"resource": resource, "type": part}
                yield Observation(amount / (1000 if resource == CPU else 1), labels)
