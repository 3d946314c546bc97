"""The file that `--config` names."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from karmada_py.api.base import Settings
from karmada_py.api.config.admission import AdmissionSettings
from karmada_py.api.config.delivery import DeliverySettings
from karmada_py.api.config.extenders import Extender, check_binders
from karmada_py.api.config.failover import FailoverSettings
from karmada_py.api.config.kinds import CustomKind
from karmada_py.api.config.members import MemberSettings
from karmada_py.api.config.quota import QuotaSettings
from karmada_py.api.policy import DEFAULT_SCHEDULER


class PluginRef(Settings):
    name: str = Field(min_length=1)
    weight: int = Field(default=1, ge=1, le=1000)
    """Multiplies the plugin's scores."""


class PluginSet(Settings):
    enabled: tuple[PluginRef, ...] = ()
    """Added to the defaults. Naming a default changes its weight."""
    disabled: tuple[PluginRef, ...] = ()
    """Taken out of the defaults. The name `*` takes them all out."""


class Plugins(Settings):
    filter: PluginSet = PluginSet()
    score: PluginSet = PluginSet()


class PluginConfig(Settings):
    name: str = Field(min_length=1)
    type: str = ""
    """The plugin that `name` stands for, or its import path. It lets one plugin run twice with different arguments."""
    args: dict[str, Any] = Field(default_factory=dict)


class ProfileSettings(Settings):
    scheduler_name: str = ""
    """The `schedulerName` that selects this profile. Empty takes `--scheduler-name`."""
    plugins: Plugins = Plugins()
    plugin_config: tuple[PluginConfig, ...] = ()
    tie_break: Literal["Karmada", "Uniform"] = "Karmada"
    when_no_cluster_fits: Literal["Keep", "Clear"] = "Keep"
    empty_workload_propagation: bool = False
    """A selected cluster that gets no replicas still gets the object."""


class DetectorSettings(Settings):
    skipped_namespaces: tuple[str, ...] = ("kube-.*",)
    """Regular expressions, each matched against the whole name."""
    skipped_apis: str = ""
    """In the syntax of `--skipped-propagating-apis`."""


class OperatorConfig(Settings):
    api_version: Literal["scheduling.karmada-py.io/v1alpha1"] = "scheduling.karmada-py.io/v1alpha1"
    kind: Literal["OperatorConfig"] = "OperatorConfig"
    profiles: tuple[ProfileSettings, ...] = Field(default=(ProfileSettings(),), min_length=1)
    reservation_seconds: float = Field(default=300, ge=0, le=86400)
    """How long placed replicas count against a cluster that has not been seen to run them."""
    detector: DetectorSettings = DetectorSettings()
    custom_kinds: tuple[CustomKind, ...] = ()
    members: MemberSettings = MemberSettings()
    delivery: DeliverySettings = DeliverySettings()
    extenders: tuple[Extender, ...] = ()
    failover: FailoverSettings = FailoverSettings()
    quotas: QuotaSettings = QuotaSettings()
    admission: AdmissionSettings = AdmissionSettings()

    @field_validator("extenders")
    @classmethod
    def _binders_do_not_overlap(cls, extenders: tuple[Extender, ...]) -> tuple[Extender, ...]:
        check_binders(extenders)
        return extenders

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [profile.scheduler_name or DEFAULT_SCHEDULER for profile in self.profiles]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two profiles have the schedulerName {repeated[0]!r}")
        return self
