"""The built-in rules for popular projects' custom kinds. Each project's module has `RULES`, by group and kind.

A rule holds in every version. The rules are written with `lifecycle` and `pod_sets`, and `status` sums statuses.
"""
