"""OverridePolicy and ClusterOverridePolicy: how a template differs from one member cluster to the next."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from karmada_py.api.base import InCrd, Model
from karmada_py.api.meta import KindInfo, Resource
from karmada_py.api.placement import ClusterAffinity
from karmada_py.api.policy import POLICY_API_VERSION, ResourceSelector, in_namespace

OverriderOperator = Literal["add", "remove", "replace"]


class PlaintextOverrider(Model):
    """One JSON Patch operation on the object."""

    path: str
    """A JSON pointer, such as /spec/replicas."""
    operator: OverriderOperator
    """What to do there."""
    value: Any = None
    """The new value, for add and replace."""


class ImagePredicate(Model):
    """Picks one image. Without it, the images of all containers change."""

    path: str
    """A JSON pointer to the image."""


class ImageOverrider(Model):
    """Changes one part of container images."""

    predicate: ImagePredicate | None = None
    component: Literal["Registry", "Repository", "Tag"]
    """The part of `registry/repository:tag` to change."""
    operator: OverriderOperator
    """add appends to the part, replace sets it, remove clears it."""
    value: str = ""
    """The text, for add and replace."""
    include_init_containers: bool = False
    """Change the images of the init containers too. An addition to Karmada's API."""


class CommandArgsOverrider(Model):
    """Changes a container's command or arguments."""

    container_name: str
    """The container."""
    operator: Literal["add", "remove"]
    """Whether to append the values or take them out."""
    value: tuple[str, ...] = ()
    """The values."""


class LabelAnnotationOverrider(Model):
    """Changes the object's labels or annotations."""

    operator: OverriderOperator
    """add sets the keys; replace and remove touch only those that are present."""
    value: dict[str, str]
    """The keys and their values."""


class PatchOperation(Model):
    """One JSON Patch operation on an embedded document."""

    sub_path: str
    """A JSON pointer into the document."""
    operator: OverriderOperator
    """What to do there."""
    value: Any = None
    """The new value, for add and replace."""


class FieldOverrider(Model):
    """Patches a JSON or YAML document that is held in a string, such as a file in a ConfigMap."""

    field_path: str
    """A JSON pointer to the string."""
    json_patch: tuple[PatchOperation, ...] = Field(default=(), alias="json")
    """The operations, if the string holds JSON."""
    yaml_patch: tuple[PatchOperation, ...] = Field(default=(), alias="yaml")
    """The operations, if the string holds YAML."""


class Overriders(Model):
    """The changes. They apply in the order image, command, args, labels, annotations, field, plaintext."""

    plaintext: tuple[PlaintextOverrider, ...] = ()
    """JSON Patch operations."""
    image_overrider: tuple[ImageOverrider, ...] = ()
    """Changes to images."""
    command_overrider: tuple[CommandArgsOverrider, ...] = ()
    """Changes to commands."""
    args_overrider: tuple[CommandArgsOverrider, ...] = ()
    """Changes to arguments."""
    labels_overrider: tuple[LabelAnnotationOverrider, ...] = ()
    """Changes to labels."""
    annotations_overrider: tuple[LabelAnnotationOverrider, ...] = ()
    """Changes to annotations."""
    field_overrider: tuple[FieldOverrider, ...] = ()
    """Changes to embedded documents."""


class RuleWithCluster(Model):
    """Changes for some clusters."""

    target_cluster: ClusterAffinity | None = None
    """The clusters. Unset means all."""
    overriders: Overriders


class OverrideSpec(Model):
    """Which templates are changed, for which clusters, and how."""

    resource_selectors: tuple[ResourceSelector, ...] = ()
    """A template is selected if any of these matches it. Empty selects every template."""
    override_rules: Annotated[tuple[RuleWithCluster, ...], InCrd(maxItems=4096)] = ()
    """Every rule that selects the cluster applies, in order."""
    target_cluster: ClusterAffinity | None = None
    """The older form of a single rule's clusters; use `overrideRules`."""
    overriders: Overriders = Field(default_factory=Overriders)
    """The older form of a single rule's changes; use `overrideRules`."""

    @property
    def rules(self) -> tuple[RuleWithCluster, ...]:
        """The rules, in whichever form they were written."""
        return self.override_rules or (RuleWithCluster(target_cluster=self.target_cluster, overriders=self.overriders),)


class Override(Resource):
    """What the namespaced and the cluster-wide override policy share."""

    spec: OverrideSpec


class OverridePolicy(Override):
    """Changes templates of its own namespace on their way to member clusters."""

    KIND: ClassVar[KindInfo] = KindInfo(
        POLICY_API_VERSION, "OverridePolicy", "overridepolicies", namespaced=True, short_names=("op",)
    )

    @model_validator(mode="after")
    def _select_in_own_namespace(self) -> Self:
        selectors = in_namespace(self.spec.resource_selectors, self.metadata.namespace)
        return self._fill(spec=self.spec.replace(resource_selectors=selectors))


class ClusterOverridePolicy(Override):
    """Changes templates of any namespace, and cluster-scoped ones, on their way to member clusters."""

    KIND: ClassVar[KindInfo] = KindInfo(
        POLICY_API_VERSION, "ClusterOverridePolicy", "clusteroverridepolicies", namespaced=False, short_names=("cop",)
    )
