"""The flags of karmada-scheduler that have no counterpart here.

Karmada's own manifests pass several of them, so they must not stop a pod. They are accepted, and the log says once
for each group that it has no effect, and what to do instead.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import click

from karmada_py.cli import flags


@dataclass(frozen=True, slots=True)
class Group:
    """Flags of karmada-scheduler that have no effect here for one reason."""

    why: str
    switches: tuple[str, ...] = ()
    """Go's booleans, which take a value only after `=`."""
    valued: tuple[str, ...] = ()


GROUPS = (
    Group(
        "estimators are not consulted; room is computed from each Cluster's status",
        switches=(
            "--enable-scheduler-estimator",
            "--disable-scheduler-estimator-in-pull-mode",
            "--insecure-skip-estimator-verify",
        ),
        valued=(
            "--scheduler-estimator-ca-file",
            "--scheduler-estimator-cert-file",
            "--scheduler-estimator-key-file",
            "--scheduler-estimator-port",
            "--scheduler-estimator-service-namespace",
            "--scheduler-estimator-service-prefix",
            "--scheduler-estimator-timeout",
        ),
    ),
    Group("there are no gates; a field that is set takes effect", valued=("--feature-gates",)),
    Group(
        "retries back off by themselves; --kube-api-qps limits the load on the API server",
        valued=(
            "--rate-limiter-base-delay",
            "--rate-limiter-bucket-size",
            "--rate-limiter-max-delay",
            "--rate-limiter-qps",
        ),
    ),
    Group(
        "there is no Go profiler; traces and metrics show where time goes",
        switches=("--enable-pprof",),
        valued=("--profiling-bind-address",),
    ),
    Group(
        "the log goes to standard error, as --logging-format and --v say",
        switches=(
            "--add-dir-header",
            "--alsologtostderr",
            "--log-json-split-stream",
            "--log-text-split-stream",
            "--logtostderr",
            "--one-output",
            "--skip-headers",
            "--skip-log-headers",
        ),
        valued=(
            "--log-backtrace-at",
            "--log-dir",
            "--log-file",
            "--log-file-max-size",
            "--log-flush-frequency",
            "--log-json-info-buffer-size",
            "--log-text-info-buffer-size",
            "--stderrthreshold",
            "--vmodule",
        ),
    ),
)
_GIVEN = f"{__name__}.given"


def accepted(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command these flags, out of sight of its function and of `--help`."""
    unseen: Mapping[str, Any] = {"hidden": True, "expose_value": False, "callback": _note}
    for group in GROUPS:
        for name in group.switches:
            command = flags.go_bool(name, default=None, **unseen)(command)
        for name in group.valued:
            command = click.option(name, **unseen)(command)
    return command


def notices(context: click.Context) -> Iterator[str]:
    given = context.meta.get(_GIVEN, ())
    for group in GROUPS:
        if names := [name for name in (*group.switches, *group.valued) if name in given]:
            yield f"{', '.join(names)} {'has' if len(names) == 1 else 'have'} no effect: {group.why}"


def _note(context: click.Context, option: click.Parameter, value: object) -> None:
    if isinstance(value, str | bool):
        context.meta.setdefault(_GIVEN, set()).update(option.opts)
