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
    """Which new policies the webhook gives this operator's scheduler name."""

    process_namespaces: tuple[Pattern, ...] = ()
    """The namespaces to take, as regular expressions that match anywhere in the name unless they are anchored. An empty
    list takes every namespace."""
    bypass_namespaces: tuple[Pattern, ...] = ("^kube-system$",)
    """The namespaces to leave, in the same form. They win over `processNamespaces`. Your list replaces the default."""
    override_custom_schedulers: bool = False
    """Also take the policies that name another scheduler."""


class AdmissionSettings(Settings):
    """The mutating webhook. A bad expression, or a port that is in use, is a start-up error."""

    enabled: bool = False
    """Serve the webhook."""
    filtering: AdmissionFiltering = AdmissionFiltering()
    """Which policies the webhook changes."""
    webhook_configuration: str = Field(default="karmada-py", min_length=1)
    """The name of the MutatingWebhookConfiguration. The operator keeps its `caBundle` current."""
    bind_address: str = ""
    """The address to listen on. If empty, the webhook listens on every interface."""
    port: int = Field(default=9443, ge=1, le=65535)
    """The port to listen on."""
    certificate_lifetime_seconds: float = Field(default=86400, ge=6, le=365 * 86400)
    """How long a certificate is valid. Each replica replaces its own when half of this time has passed."""
