"""Notices the init containers that a Registry override leaves behind, as it does unless it is told to include them."""

import re
from contextlib import suppress

from karmada_py.api.base import Json
from karmada_py.api.override import ImageOverrider, Override, Overriders
from karmada_py.workloads.overrides.images import override_image, registry_of
from karmada_py.workloads.overrides.patching import CannotOverride

_INIT_IMAGE = re.compile(r".*/initContainers/\d+/image")


class InitImages:
    """Follows the registries of one manifest's init containers from one overrider to the next."""

    def __init__(self, containers: list[Json]) -> None:
        self._registries = _registries(containers)
        self._chosen: set[str] = set()
        """Those that an override added, or gave a registry of their own. The user has thought of these."""
        self._skipped_by: dict[str, str] = {}

    def record(self, containers: list[Json], overrider: object, policy: str) -> None:
        """`containers` are the init containers after the overrider has run."""
        before, self._registries = self._registries, _registries(containers)
        if not isinstance(overrider, ImageOverrider) or overrider.predicate or overrider.component != "Registry":
            self._chosen.update(name for name, registry in self._registries.items() if before.get(name) != registry)
        elif overrider.include_init_containers:
            self._chosen.clear()
            self._skipped_by.clear()
        else:
            for name, image in _images(containers).items():
                with suppress(CannotOverride):
                    if override_image(image, overrider) != image:
                        self._skipped_by[name] = policy

    def warnings(self) -> tuple[str, ...]:
        return tuple(
            f"{policy} changes the registry of the containers, but not that of the init container {name}; "
            "set includeInitContainers: true on its imageOverrider."
            for name, policy in self._skipped_by.items()
            if name in self._registries and name not in self._chosen
        )


def images_only(policy: Override) -> Override:
    """The policy with just the overriders that the warnings depend on. The others may hold secrets."""

    def reduced(overriders: Overriders) -> Overriders:
        patches = tuple(each for each in overriders.plaintext if _INIT_IMAGE.fullmatch(each.path))
        return Overriders(image_overrider=overriders.image_overrider, plaintext=patches)

    spec = policy.spec
    rules = tuple(rule.replace(overriders=reduced(rule.overriders)) for rule in spec.override_rules)
    return policy.replace(spec=spec.replace(override_rules=rules, overriders=reduced(spec.overriders)))


def _images(containers: list[Json]) -> dict[str, str]:
    return {str(each.get("name")): each["image"] for each in containers if isinstance(each.get("image"), str)}


def _registries(containers: list[Json]) -> dict[str, str]:
    return {name: registry_of(image) for name, image in _images(containers).items()}
