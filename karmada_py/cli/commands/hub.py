"""`karmada-py hub`."""

from collections.abc import Callable, Coroutine
from pathlib import Path

import click

from karmada_py.cli import flags
from karmada_py.cli.errors import BadInput
from karmada_py.cli.membership.options import F, Target

_SETTINGS = Path("/etc/karmada-py/hub/settings.yaml")
_LONGEST_NAME = 64  # X.509's limit
_LONGEST_SECONDS = 100 * 365 * 86400


def _options(*options: Callable[[F], F]) -> Callable[[F], F]:
    def add(command: F) -> F:
        for option in reversed(options):
            option(command)
        return command

    return add


def _which_hub(command: F) -> F:
    return _options(
        click.option("-n", "--namespace", default="karmada-system", metavar="NAME", help="The release's namespace."),
        click.option("--name", default="karmada-py-hub", metavar="NAME", help="The name of the hub's Service."),
        click.option(
            "--kubeconfig", metavar="FILE", help="For the cluster that runs the hub's pods; by default, kubectl's."
        ),
        click.option("--context", metavar="NAME", help="That cluster's context in the kubeconfig."),
    )(command)


def _subject_name(text: str) -> str:
    if not 0 < len(text.encode(errors="replace")) <= _LONGEST_NAME or not text.isprintable():
        raise ValueError(f"{text!r} is not 1 to {_LONGEST_NAME} bytes of printable text")
    return text


def _which_user(command: F) -> F:
    return _options(
        click.option(
            "--user",
            type=_subject_name,
            metavar="NAME",
            help="Who the hub takes you for. By default, karmada-py:admin, who may do anything.",
        ),
        click.option(
            "--group",
            "groups",
            type=_subject_name,
            multiple=True,
            metavar="NAME",
            help="A group of --user. Repeatable.",
        ),
    )(command)


def _in_the_pod(command: F) -> F:
    return click.option("--settings", type=click.Path(path_type=Path), default=_SETTINGS, hidden=True)(command)


def _run(work: Coroutine[None, None, None]) -> None:
    from karmada_py.cli.membership.clusters import run
    from karmada_py.hub.errors import HubError

    try:
        run(work)
    except HubError as error:
        raise click.ClickException(str(error)) from None


@click.group("hub", context_settings={"show_default": True})
def command() -> None:
    """Use and look after the hub that the chart installs with hub.enabled."""


@command.command("kubeconfig")
@_which_user
@click.option(
    "--duration",
    type=flags.duration,
    metavar="TIME",
    help="Put a certificate in the file that is good for this long, such as 720h, for use without karmada-py.",
)
@click.option("--server", metavar="URL", help="The hub's address. By default, its load balancer or a port-forward.")
@_which_hub
def kubeconfig_command(
    user: str | None,
    groups: tuple[str, ...],
    duration: float | None,
    server: str | None,
    namespace: str,
    name: str,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Print a kubeconfig for the hub.

    Without --duration it holds no secret, and renews itself: kubectl gets a certificate for an hour from `karmada-py
    hub credential`, for as long as you may read the hub's authorities in the cluster that runs its pods.

    \b
      karmada-py hub kubeconfig > hub.kubeconfig
      karmada-py hub kubeconfig --user ci --group deployers --duration 720h
    """
    from karmada_py.cli.hub.users import Hub, User, print_kubeconfig

    if server is not None and not server.startswith("https://"):
        raise BadInput(f"--server {server!r} does not start with https://")
    seconds = duration and min(duration, _LONGEST_SECONDS)
    _run(print_kubeconfig(Hub(Target(kubeconfig, context), namespace, name), User.of(user, groups), seconds, server))


@command.command("credential")
@_which_user
@_which_hub
def credential_command(
    user: str | None, groups: tuple[str, ...], namespace: str, name: str, kubeconfig: str | None, context: str | None
) -> None:
    """Print a certificate for an hour, as kubectl asks a credential plugin to."""
    from karmada_py.cli.hub.users import Hub, User, print_credential

    _run(print_credential(Hub(Target(kubeconfig, context), namespace, name), User.of(user, groups)))


@command.command("rotate")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@_which_hub
def rotate_command(yes: bool, namespace: str, name: str, kubeconfig: str | None, context: str | None) -> None:
    """Replace every key of the hub now, as after a leak.

    The hub and the operator keep working. Every kubeconfig and token that the hub has issued stops working.
    """
    from karmada_py.cli.hub.users import Hub, rotate

    _run(rotate(Hub(Target(kubeconfig, context), namespace, name), asks=not yes))


@command.command("backup")
@_in_the_pod
def backup_command(settings: Path) -> None:
    """Write a backup of the hub to standard output. Run it in the hub controller's pod.

    \b
      kubectl -n karmada-system exec deploy/karmada-py-hub-controller -- karmada-py hub backup > hub.backup
    """
    from karmada_py.cli.hub.pod import back_up

    _run(back_up(settings))


@command.command("restore")
@click.argument("file", type=click.Path(dir_okay=False, exists=True, allow_dash=True))
@click.option(
    "--pause/--no-pause", default=True, help="Leave delivery paused, so that no member changes until you say."
)
@click.option("--dry-run", is_flag=True, help="Only check that the file is whole. This works anywhere.")
@click.option("--timeout", type=flags.duration, default="5m", metavar="TIME", help="How long to wait at each step.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@_in_the_pod
def restore_command(file: str, pause: bool, dry_run: bool, timeout: float, yes: bool, settings: Path) -> None:
    """Take the hub back to a backup. Run it in the hub controller's pod.

    FILE is - for standard input. The hub is down meanwhile, and the members keep running what they have.

    \b
      kubectl -n karmada-system exec -i deploy/karmada-py-hub-controller -- karmada-py hub restore --yes - < hub.backup
    """
    from karmada_py.cli.hub.pod import read_backup, restore

    backup = read_backup(file)
    if dry_run:
        return
    if not yes:
        if file == "-":
            raise BadInput("the backup is on standard input, so nothing can be asked: pass --yes")
        click.confirm("Replace everything in the hub with it?", abort=True)
    _run(restore(settings, backup, pause=pause, patience=timeout))


@command.command("controller", cls=flags.OneLineErrors)
@click.option(
    "--bind-address", type=flags.address, default=":8080", metavar="HOST:PORT", help="For probes and metrics."
)
@click.option("--log-level", type=flags.log_level, default="info", metavar="LEVEL", help="As for `run`.")
@click.option("--log-format", type=click.Choice(["text", "json"]), default="text", help="As for `run`.")
@_in_the_pod
def controller_command(bind_address: tuple[str, int] | None, log_level: int, log_format: str, settings: Path) -> None:
    """Run the hub controller, as the chart does."""
    from karmada_py.cli.hub.pod import run_controller
    from karmada_py.telemetry.logs import configure_logging

    configure_logging(log_level, as_json=log_format == "json")
    _run(run_controller(settings, bind_address))
