"""Whether borrowed capacity is taken back: the `quotas` section of the configuration."""

from pydantic import Field

from karmada_py.api.base import Settings


class QuotaSettings(Settings):
    reclaim: bool = False
    """Scale workloads down while their ElasticQuota uses more than its runtime."""
    reclaim_delay_seconds: float = Field(default=120, ge=0, le=365 * 86400)
    """How long it must have done so without a break."""
