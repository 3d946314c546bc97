"""`karmada-py events`."""

import click

from karmada_py.cli.errors import BadInput
from karmada_py.cli.inspection.options import Reach, namespace_of, namespace_option, reach_options, reference_of
from karmada_py.cli.simulation.options import output_format

_TYPES = ("Normal", "Warning")


@click.command("events")
@click.argument("workload", metavar="[KIND/NAME|POD]", nargs=-1)
@click.option("--for", "subject", metavar="KIND/NAME", help="The same as the argument, as kubectl spells it.")
@namespace_option
@click.option("-A", "--all-namespaces", is_flag=True, help="Those of the workloads of every namespace.")
@click.option("--types", metavar="LIST", default="", help="Only these types: Normal, Warning or both.")
@output_format
@reach_options
def command(
    workload: tuple[str, ...],
    subject: str | None,
    namespace: str | None,
    all_namespaces: bool,
    types: str,
    output: str,
    reach: Reach,
) -> None:
    """List a workload's Events, from the host and every member.

    They are those of its template and binding on the host, and of its copies, their ReplicaSets or Jobs and their pods
    on the members. With no argument, it lists those of every workload in the namespace. The exit status is 1 if a
    member could not be read, and 2 for bad input.

    \b
      karmada-py events deploy/web
      karmada-py events -n shop --types Warning
    """
    from karmada_py.cli.inspection.listing import list_events
    from karmada_py.cli.membership.clusters import run

    wanted = [word.strip().capitalize() for word in types.split(",") if word.strip()]
    if not set(wanted) <= set(_TYPES):
        raise BadInput(f"--types: {types!r} is not {' or '.join(_TYPES)}")
    if workload and subject:
        raise BadInput("name the workload once, as the argument or with --for")
    reference = reference_of((subject,) if subject else workload)
    run(list_events(reach, reference, namespace_of(namespace, all_namespaces, reference), wanted, output))
