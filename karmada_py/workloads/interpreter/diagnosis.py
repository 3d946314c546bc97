"""Why an object on a member is not healthy, in the form in which that travels to the host."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.api.binding import AggregatedStatusItem
from karmada_py.workloads.fields import dig

_LONGEST_MESSAGE = 500


class UnhealthyReason(StrEnum):
    """The `reason` in the diagnosis of an unhealthy member object."""

    NOT_READY = "NotReady"
    """It may only need time."""
    SUSPENDED = "Suspended"
    """Somebody has told it to wait."""
    FAILED = "Failed"
    """The member says that it has given up, or is being prevented."""


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """What is wrong with one object on one member."""

    reason: UnhealthyReason
    message: str
    tolerated: bool = False
    """Application failover leaves it where it is: it still serves in full, or another cluster would be no cure."""
    cause: str = ""
    """Why its pods are not ready, in the member's words, once the executor has looked at them."""

    @property
    def text(self) -> str:
        return f"{self.message} ({self.cause})" if self.cause else self.message

    def to_json(self) -> Json:
        flags = {"tolerated": True} if self.tolerated else {}
        return {"reason": self.reason.value, "message": self.message[:_LONGEST_MESSAGE], **flags}

    @classmethod
    def of(cls, item: AggregatedStatusItem) -> Self | None:
        """None unless the item is Unhealthy. Karmada's agent says no more than that."""
        if item.health != "Unhealthy":
            return None
        reported = dig(item.status, keys.DIAGNOSIS)
        reason = next((each for each in UnhealthyReason if each == dig(reported, "reason")), UnhealthyReason.NOT_READY)
        message = str(dig(reported, "message") or "it is not healthy")
        return cls(reason, message, dig(reported, "tolerated") is True, cause_in(item.status))


def cause_in(status: Json | None) -> str:
    """`status` is a reflected one."""
    return str(dig(status, keys.DIAGNOSIS, "cause") or "")


def with_cause(status: Json, cause: str) -> Json:
    return status | {keys.DIAGNOSIS: status[keys.DIAGNOSIS] | {"cause": cause}} if cause else status


def calls_for_failover(item: AggregatedStatusItem) -> bool:
    """Whether application failover counts the time that the cluster spends in this state."""
    diagnosis = Diagnosis.of(item)
    return diagnosis is not None and not diagnosis.tolerated
