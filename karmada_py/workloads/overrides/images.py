"""Edits one part of an image reference: `[registry/]repository[:tag][@digest]`."""

import re

from karmada_py.api.override import ImageOverrider
from karmada_py.workloads.overrides.patching import CannotOverride

_TAG = r"\w[\w.-]{0,127}"
_DIGEST = r"[A-Za-z][\w+.-]*:[0-9a-fA-F]{32,}"
# As container runtimes read it, the first component is a registry only if it looks like a host.
_REFERENCE = re.compile(
    rf"(?:(?P<registry>localhost|[^/]*[.:][^/]*)/)?(?P<repository>[^:@\s]+)(?::(?P<tag>{_TAG}))?(?:@(?P<digest>{_DIGEST}))?"
)


def registry_of(image: str) -> str:
    """Empty if the image names none, or cannot be read."""
    parts = _REFERENCE.fullmatch(image)
    return (parts["registry"] or "") if parts else ""


def override_image(image: str, overrider: ImageOverrider) -> str:
    parts = _REFERENCE.fullmatch(image)
    if parts is None:
        raise CannotOverride("an image is not of the form registry/repository:tag")
    registry, repository, tag, digest = parts.groups(default="")

    def edited(part: str) -> str:
        return {"add": part + overrider.value, "replace": overrider.value, "remove": ""}[overrider.operator]

    if overrider.component == "Registry":
        registry = edited(registry)
    elif overrider.component == "Repository":
        repository = edited(repository)
    else:
        # A digest that stayed would outrank the new tag.
        version = edited(tag or digest)
        tag, digest = ("", version) if re.fullmatch(_DIGEST, version) else (version, "")
    result = (registry and f"{registry}/") + repository + (tag and f":{tag}") + (digest and f"@{digest}")
    if not repository or not _REFERENCE.fullmatch(result):
        raise CannotOverride(f"the new {overrider.component} does not give a valid image")
    return result
