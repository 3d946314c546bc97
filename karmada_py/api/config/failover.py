"""When and how fast workloads are moved off clusters that fail them: the `failover` section of the configuration."""

from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat

from karmada_py.api.base import Settings

_A_YEAR = 365 * 86400


class FailoverSettings(Settings):
    """When and how fast workloads are evicted from members that fail them."""

    model_config = ConfigDict(allow_inf_nan=False)

    evictions_per_second: PositiveFloat = 5
    """How many workloads may be evicted in a second, over the whole fleet."""
    pause_above_dead_share: float = Field(default=0.55, ge=0, le=1)
    """Evictions pause while more than this share of the members is dead. 1 never pauses."""
    grace_period_seconds: NonNegativeFloat = Field(default=600, le=_A_YEAR)
    """How long an eviction may take before it is called overdue, unless the policy gives a time."""
    descheduler_period_seconds: PositiveFloat = 30
    """How often members with unhealthy workloads are asked for their unschedulable pods."""
    unschedulable_seconds: NonNegativeFloat = Field(default=300, le=_A_YEAR)
    """How long a pod must have been unschedulable before its replica is moved."""
    replica_limit_seconds: PositiveFloat = Field(default=1800, le=_A_YEAR)
    """How long a cluster that could not run some replicas is not given them again."""
