#!/usr/bin/env python3
"""Writes the table that the chart builds its roles from. Run it after changing app/permissions.py."""

from collections import defaultdict
from pathlib import Path

import yaml

from karmada_py.app.permissions import PARTS, needed_by, needed_on_templates

TABLE = Path(__file__).resolve().parent.parent / "operator" / "chart" / "permissions.yaml"
HEADER = "# Generated from karmada_py/app/permissions.py by hack/chart_permissions.py. Do not edit.\n"


def lines_for(part: str) -> list[str]:
    verbs: defaultdict[str, defaultdict[tuple[str, str, bool], list[str]]] = defaultdict(lambda: defaultdict(list))
    on_templates = needed_on_templates([part], "*", "*")
    for each in sorted(needed_by([part]) | on_templates):
        scope = "templates" if each in on_templates else each.scope
        verbs[scope][each.group, each.resource, each.one_object].append(each.verb)
    lines = [f"{part}:"]
    for scope in sorted(verbs):
        lines.append(f"  {scope}:")
        for (group, resource, one_object), its_verbs in sorted(verbs[scope].items()):
            rule = {"group": group, "resource": resource, "verbs": its_verbs} | (
                {"oneObject": True} if one_object else {}
            )
            lines.append(f"    - {yaml.safe_dump(rule, default_flow_style=True, sort_keys=False, width=200).strip()}")
    return lines


if __name__ == "__main__":
    TABLE.write_text(HEADER + "".join(f"{line}\n" for part in PARTS for line in lines_for(part)), newline="\n")
