"""ResourceInterpreterCustomization: Lua scripts that say what one kind means."""

from typing import Annotated, ClassVar

from pydantic import Field

from karmada_py.api.base import InCrd, Model
from karmada_py.api.meta import Condition, KindInfo, Resource

CONFIG_API_VERSION = "config.karmada.io/v1alpha1"


class CustomizationTarget(Model):
    """The kind that the scripts are for."""

    api_version: Annotated[str, InCrd(minLength=1)]
    """Its group and version. Another version of the kind needs a customization of its own."""
    kind: Annotated[str, InCrd(minLength=1)]
    """Its kind."""


class LuaScript(Model):
    """The script of one operation."""

    lua_script: str
    """Lua 5.1 source that defines the operation's function."""


class CustomizationRules(Model):
    """A script for each operation. An operation without one is left to the other rules for the kind."""

    replica_resource: LuaScript | None = None
    """`GetReplicas(desired)` returns the replica count, and what one replica needs."""
    component_resource: LuaScript | None = None
    """`GetComponents(desired)` returns the name, count and needs of each pod template."""
    replica_revision: LuaScript | None = None
    """`ReviseReplica(desired, replicas)` returns the object with one cluster's share of the replicas."""
    retention: LuaScript | None = None
    """`Retain(desired, observed)` returns the object with the values that the member keeps."""
    status_reflection: LuaScript | None = None
    """`ReflectStatus(observed)` returns the part of a member's status that goes to the host."""
    status_aggregation: LuaScript | None = None
    """`AggregateStatus(desired, items)` returns the object with the status that it has on the host."""
    health_interpretation: LuaScript | None = None
    """`InterpretHealth(observed)` returns whether a member's object is healthy."""
    dependency_interpretation: LuaScript | None = None
    """`GetDependencies(desired)` returns the objects that `propagateDeps` sends along."""


class CustomizationSpec(Model):
    """A kind and its scripts."""

    target: CustomizationTarget
    customizations: CustomizationRules


class CustomizationStatus(Model):
    """Whether the scripts work."""

    conditions: tuple[Condition, ...] = ()
    """Ready is False while a script does not compile, fails on an object, or is hidden by another."""


class ResourceInterpreterCustomization(Resource):
    """Teaches the operator a kind's replicas, health, status and dependencies, with Lua scripts."""

    KIND: ClassVar[KindInfo] = KindInfo(
        CONFIG_API_VERSION,
        "ResourceInterpreterCustomization",
        "resourceinterpretercustomizations",
        namespaced=False,
        short_names=("ric",),
    )

    spec: CustomizationSpec
    status: CustomizationStatus = Field(default_factory=CustomizationStatus)
