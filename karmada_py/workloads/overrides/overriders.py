"""Carries out the overriders of one rule, in Karmada's order."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from karmada_py.api.base import Json
from karmada_py.api.override import (
    CommandArgsOverrider,
    FieldOverrider,
    ImageOverrider,
    LabelAnnotationOverrider,
    Overriders,
    PlaintextOverrider,
)
from karmada_py.workloads.fields import Path, dig, objects_at
from karmada_py.workloads.overrides.embedded import patch_json, patch_yaml
from karmada_py.workloads.overrides.images import override_image
from karmada_py.workloads.overrides.init_images import InitImages
from karmada_py.workloads.overrides.patching import CannotOverride, patched, text_at

_IDENTITY = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))


class Editor:
    """Applies overriders to a manifest, in place. After an error the manifest is half done, and must be dropped."""

    def __init__(self, manifest: Json, pod_spec: Path | None, *, quotes_freely: bool = False) -> None:
        self.manifest = manifest
        self._quotes_freely = quotes_freely
        self._pod_spec = pod_spec
        self._identity = {path: dig(manifest, *path) for path in _IDENTITY}
        self._check()
        self.init_images = InitImages(self._containers("initContainers"))

    def apply(self, overriders: Overriders, policy: str) -> None:
        steps: dict[str, tuple[Sequence[Any], Callable[[Any], None]]] = {
            "imageOverrider": (overriders.image_overrider, self._image),
            "commandOverrider": (overriders.command_overrider, lambda each: self._words("command", each)),
            "argsOverrider": (overriders.args_overrider, lambda each: self._words("args", each)),
            "labelsOverrider": (overriders.labels_overrider, lambda each: self._edit_metadata("labels", each)),
            "annotationsOverrider": (
                overriders.annotations_overrider,
                lambda each: self._edit_metadata("annotations", each),
            ),
            "fieldOverrider": (overriders.field_overrider, self._field),
            "plaintext": (overriders.plaintext, self._plaintext),
        }
        for name, (entries, edit) in steps.items():
            for index, entry in enumerate(entries):
                try:
                    edit(entry)
                    self._check()
                except CannotOverride as error:
                    raise CannotOverride(f"{name}[{index}]: {error}") from None
                self.init_images.record(self._containers("initContainers"), entry, policy)

    def _check(self) -> None:
        for path, value in self._identity.items():
            if dig(self.manifest, *path) != value:
                raise CannotOverride(f"an override cannot change {'.'.join(path)}")
        # Both always exist, so that a patch can add a key to an object that has none yet.
        metadata = self.manifest["metadata"]
        for section in ("labels", "annotations"):
            entries = metadata[section] = metadata.get(section) or {}
            if not isinstance(entries, dict) or not all(isinstance(value, str) for value in entries.values()):
                raise CannotOverride(f"metadata.{section} must map keys to strings")

    def _containers(self, section: str = "containers") -> list[Json]:
        return objects_at(self.manifest, *self._pod_spec, section) if self._pod_spec else []

    def _image(self, overrider: ImageOverrider) -> None:
        if overrider.predicate:
            self._rewrite(overrider.predicate.path, lambda image: override_image(image, overrider))
            return
        init_containers = self._containers("initContainers") if overrider.include_init_containers else []
        for container in (*init_containers, *self._containers()):
            if isinstance(container.get("image"), str):
                container["image"] = override_image(container["image"], overrider)

    def _words(self, field: str, overrider: CommandArgsOverrider) -> None:
        for container in self._containers():
            if container.get("name") != overrider.container_name:
                continue
            words = container.get(field) or []
            if not isinstance(words, list):
                raise CannotOverride(f"the container's {field} is not a list")
            if overrider.operator == "add":
                container[field] = [*words, *overrider.value]
            elif words:
                container[field] = [word for word in words if word not in overrider.value]

    def _edit_metadata(self, section: str, overrider: LabelAnnotationOverrider) -> None:
        entries = self.manifest["metadata"][section]
        for key, value in overrider.value.items():
            if overrider.operator == "remove":
                entries.pop(key, None)
            elif overrider.operator == "add" or key in entries:
                entries[key] = value

    def _field(self, overrider: FieldOverrider) -> None:
        if overrider.json_patch:
            self._rewrite(overrider.field_path, lambda text: patch_json(text, overrider.json_patch))
        if overrider.yaml_patch:
            patch = partial(patch_yaml, operations=overrider.yaml_patch, quotes_freely=self._quotes_freely)
            self._rewrite(overrider.field_path, patch)

    def _plaintext(self, overrider: PlaintextOverrider) -> None:
        self.manifest = patched(self.manifest, overrider.operator, overrider.path, overrider.value)

    def _rewrite(self, pointer: str, rewrite: Callable[[str], str]) -> None:
        self.manifest = patched(self.manifest, "replace", pointer, rewrite(text_at(self.manifest, pointer)))
