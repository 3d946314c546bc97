"""Whether borrowed capacity is taken back: the `quotas` section of the configuration."""

from pydantic import Field

from karmada_py.api.base import Settings


class QuotaSettings(Settings):
    """Whether an ElasticQuota gives back what it has borrowed."""

    reclaim: bool = False
    """Scale workloads down while their ElasticQuota uses more than its runtime, which is its present share."""
    reclaim_delay_seconds: float = Field(default=120, ge=0, le=365 * 86400)
    """How long a quota must have been above its runtime, without a break, before replicas are taken back."""
