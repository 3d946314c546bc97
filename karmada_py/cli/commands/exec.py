"""`karmada-py exec`."""

import click

from karmada_py.cli.inspection.options import Reach, namespace_option, reach_options, reference_of


class _NeedsDashes(click.Command):
    """Insists on `--`, as kubectl does, or the command's own `-c` or `-n` would be taken for ours."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = args[args.index("--") + 1 :] if "--" in args else []
        rest = super().parse_args(ctx, args[: len(args) - len(words)])
        if not words and not ctx.resilient_parsing:
            ctx.fail("Give the command after `--`, as in: exec deploy/web -- date")
        ctx.params["words"] = words
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- COMMAND [ARG]..."]


@click.command("exec", cls=_NeedsDashes)
@click.argument("workload", metavar="KIND/NAME|POD")
@namespace_option
@click.option("-c", "--container", metavar="NAME", help="By default, the one that kubectl would choose.")
@click.option("-i", "--stdin", is_flag=True, help="Pass standard input to the command.")
@click.option("-t", "--tty", is_flag=True, help="With -i, give the command a terminal.")
@click.option("-q", "--quiet", is_flag=True, help="Do not say which pod was chosen.")
@reach_options
def command(
    workload: str,
    words: list[str],
    namespace: str | None,
    container: str | None,
    stdin: bool,
    tty: bool,
    quiet: bool,
    reach: Reach,
) -> None:
    """Run a command in one of a workload's pods.

    It chooses a ready pod if there is one, and says which. The exit status is the command's; it is 1 if the command
    could not be run, and 2 for bad input.

    \b
      karmada-py exec deploy/web -- date
      karmada-py exec deploy/web --cluster eu-1 -it -- sh
    """
    from karmada_py.cli.inspection.remote_command import RemoteCommand, execute
    from karmada_py.cli.membership.clusters import run

    run(execute(reach, reference_of((workload,)), namespace, RemoteCommand(words, container, stdin, tty, quiet)))
