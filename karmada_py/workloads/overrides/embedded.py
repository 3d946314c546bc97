"""Patches a JSON or YAML document that is held in a string, keeping the values that the patch does not name."""

import json
import re
from collections.abc import Iterable
from typing import Any

import yaml

from karmada_py.api.override import PatchOperation
from karmada_py.workloads.overrides.patching import CannotOverride, patched

# PyYAML writes these without quotes, and some other parser reads them as a boolean, a number, a time or a symbol.
_AMBIGUOUS = re.compile(
    r"[yn]|[-+]?\.(inf|nan)|[-+]?[\d_,:]*+\.?[\d_]*(e[-+]?[\d_]+)?|[-+]?0[box][\da-f_]+|\d{4}-\d+-\d+([t ].*)?|:.*",
    re.IGNORECASE,
)


def patch_json(text: str, operations: Iterable[PatchOperation]) -> str:
    # Not orjson, which rounds integers beyond 64 bits.
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise CannotOverride("the field does not hold JSON") from None
    return json.dumps(_patch(document, operations), ensure_ascii=False, separators=(",", ":"))


def patch_yaml(text: str, operations: Iterable[PatchOperation], *, quotes_freely: bool = False) -> str:
    """`quotes_freely` also quotes every new string that does not start with a letter, as stored Works may have it."""
    try:
        document = yaml.load(text, _Loader)
    except (yaml.YAMLError, RecursionError):
        raise CannotOverride("the field does not hold one YAML document") from None
    document = _patch(document or {}, operations)
    dumper = _FreelyQuotingDumper if quotes_freely else _Dumper
    return yaml.dump(document, Dumper=dumper, sort_keys=False, allow_unicode=True, width=2**31)


def _patch(document: Any, operations: Iterable[PatchOperation]) -> Any:
    for operation in operations:
        document = patched(document, operation.operator, operation.sub_path, operation.value)
    return document


class _Scalar(str):
    """A value as it was written. YAML parsers disagree on `on`, `010` and `1e3`, so we do not interpret any."""

    tag: str
    style: str | None


class _Loader(yaml.SafeLoader):
    """A YAML loader that keeps each scalar as it was written."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if not isinstance(node, yaml.ScalarNode):
            return super().construct_object(node, deep)
        scalar = _Scalar(node.value)
        scalar.tag, scalar.style = node.tag, node.style
        return scalar


class _Dumper(yaml.SafeDumper):
    """A YAML dumper that writes those scalars back unchanged."""

    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, _Scalar):
            return yaml.ScalarNode(data.tag, str(data), style=data.style)
        if isinstance(data, str) and (len(data) < 2 or not data[0].isalpha()) and self.quotes(data):
            return yaml.ScalarNode("tag:yaml.org,2002:str", data, style='"')
        return super().represent_data(data)

    def quotes(self, text: str) -> bool:
        """Whether to quote a string even if PyYAML would not."""
        return "\n" in text or _AMBIGUOUS.fullmatch(text) is not None


class _FreelyQuotingDumper(_Dumper):
    """A YAML dumper that quotes some strings that need no quotes, such as paths."""

    def quotes(self, text: str) -> bool:
        return True
