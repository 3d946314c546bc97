"""The webhook that gives new policies our scheduler name: the `admission` section of the configuration."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from karmada_py.api.base import Settings


def _compiles(pattern: str) -> str:
    if not pattern:
        raise ValueError("an empty expression would match every namespace; write .* if you mean that")
    try:
        re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"{pattern!r} is no regular expression: {error}") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]


class AdmissionFiltering(Settings):
    process_namespaces: tuple[Pattern, ...] = ()
    """Regular expressions, found anywhere in the name unless anchored. None at all means every namespace."""
    bypass_namespaces: tuple[Pattern, ...] = ("^kube-system$",)
    """Likewise. They win over `processNamespaces`."""
    override_custom_schedulers: bool = False
    """Also take the policies that name another scheduler."""


class AdmissionSettings(Settings):
    enabled: bool = False
    filtering: AdmissionFiltering = AdmissionFiltering()
    webhook_configuration: str = Field(default="karmada-py", min_length=1)
    """The MutatingWebhookConfiguration that calls us. We keep its `caBundle` current."""
    bind_address: str = ""
    """Empty for every interface."""
    port: int = Field(default=9443, ge=1, le=65535)
    certificate_lifetime_seconds: float = Field(default=86400, ge=6, le=365 * 86400)
    """Each replica replaces its certificate when half of this has passed."""
