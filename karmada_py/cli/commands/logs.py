"""`karmada-py logs`."""

import math
from datetime import datetime

import click

from karmada_py.cli.errors import BadInput
from karmada_py.cli.flags import duration
from karmada_py.cli.inspection.options import Reach, namespace_option, reach_options, reference_of


@click.command("logs")
@click.argument("workload", metavar="KIND/NAME|POD", nargs=-1, required=True)
@namespace_option
@click.option("-c", "--container", metavar="NAME", help="By default, the one that kubectl would choose.")
@click.option("--all-containers", is_flag=True, help="Every container, init containers included.")
@click.option("-f", "--follow", is_flag=True, help="Keep reading, from new pods too, until every log has ended.")
@click.option("-p", "--previous", is_flag=True, help="The log of each container's run before its last restart.")
@click.option("--tail", type=click.IntRange(-1), metavar="LINES", default=-1, help="Only the last lines of each log.")
@click.option("--since", type=duration, metavar="DURATION", help="Only lines newer than this, such as 5m.")
@click.option("--since-time", metavar="TIME", help="Only lines after this time, such as 2026-01-02T15:04:05Z.")
@click.option("--timestamps", is_flag=True, help="Start each line with its time.")
@click.option("--prefix/--no-prefix", default=True, help="Start each line with [CLUSTER/POD/CONTAINER], or do not.")
@click.option(
    "--max-log-requests",
    type=click.IntRange(1),
    metavar="COUNT",
    default=50,
    show_default=True,
    help="The most logs to follow, or to read from one member at once.",
)
@reach_options
def command(
    workload: tuple[str, ...],
    namespace: str | None,
    container: str | None,
    all_containers: bool,
    follow: bool,
    previous: bool,
    tail: int,
    since: float | None,
    since_time: str | None,
    timestamps: bool,
    prefix: bool,
    max_log_requests: int,
    reach: Reach,
) -> None:
    """Print the logs of a workload's pods, from every member.

    The exit status is 1 if there is no log, or a member or a log could not be read, and 2 for bad input.

    \b
      karmada-py logs deploy/web -f --tail 10
      karmada-py logs deploy/web --previous --cluster eu-1
      karmada-py logs web-7c9d8b6f5-x2x4q -c proxy
    """
    from karmada_py.cli.inspection.logs import LogOptions, show_logs
    from karmada_py.cli.membership.clusters import run

    if container and all_containers:
        raise BadInput("give either --container or --all-containers")
    if since and since_time:
        raise BadInput("give either --since or --since-time")
    start = {
        "tailLines": tail if tail >= 0 else None,
        "sinceSeconds": since and math.ceil(since),
        "sinceTime": None if since_time is None else _time(since_time),
    }
    options = LogOptions(container, all_containers, follow, previous, timestamps, prefix, start, max_log_requests)
    run(show_logs(reach, reference_of(workload), namespace, options))


def _time(text: str) -> str:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        raise BadInput(f"--since-time: {text!r} is not a time with a zone, such as 2026-01-02T15:04:05Z")
    return moment.isoformat()
