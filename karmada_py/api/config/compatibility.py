"""What Karmada always does, and karmada-py does on request: the `compatibility` section of the configuration."""

from karmada_py.api.base import Settings


class CompatibilitySettings(Settings):
    """Behaviour that scripts and alerts written for Karmada may rely on. Each costs writes, so each is off."""

    copy_namespaces: bool = False
    """Copy each namespace of the host to every member, even if nothing is delivered into it. It leaves out `default`,
    those that are never propagated, and those labelled `namespace.karmada.io/skip-auto-propagation=true`. A copy is
    never deleted."""
    success_events: bool = False
    """Send Karmada's Events for routine steps that succeed, such as `ApplyPolicySucceed` and `SyncSucceed`."""
