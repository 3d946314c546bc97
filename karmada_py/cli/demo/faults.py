"""What a user can do to the members of a demo that stays up. Each method returns what to tell the user."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from karmada_py.cli.errors import BadInput
from karmada_py.sandbox.errors import SandboxError
from karmada_py.sandbox.member import Member


class Faults:
    """The demo's end of the commands `kill`, `revive`, `break-image` and `fix-image`."""

    def __init__(self, members: Mapping[str, Member]) -> None:
        self._members = members

    def perform(self, action: str, arguments: Mapping[str, Any]) -> str:
        actions: dict[str, Callable[..., str]] = {
            "kill": self.kill,
            "revive": self.revive,
            "break-image": self.break_image,
            "fix-image": self.fix_image,
        }
        try:
            return actions[action](**arguments)
        except (SandboxError, ConnectionError) as error:
            raise click.ClickException(str(error)) from None

    def kill(self, member: str) -> str:
        self._named(member).kill()
        return f"{member} is down."

    def revive(self, member: str) -> str:
        self._named(member).revive()
        return f"{member} is up."

    def break_image(self, image: str, members: Sequence[str]) -> str:
        chosen = self._chosen(members)
        for member in chosen:
            member.kubelets.break_image(image)
        return f"{image} cannot be pulled on {_names(chosen)}. Running pods keep running."

    def fix_image(self, image: str, members: Sequence[str]) -> str:
        chosen = self._chosen(members)
        affected = [member for member in chosen if image in member.kubelets.broken_images]
        if not affected:
            broken = sorted({each for member in chosen for each in member.kubelets.broken_images})
            raise BadInput(f"{image} is not broken on {_names(chosen)}; broken there: {', '.join(broken) or 'nothing'}")
        for member in affected:
            member.kubelets.fix_image(image)
        return f"{image} can be pulled again on {_names(affected)}."

    def _chosen(self, names: Sequence[str]) -> list[Member]:
        return [self._named(name) for name in dict.fromkeys(names or self._members)]

    def _named(self, name: str) -> Member:
        if name not in self._members:
            raise BadInput(f"the demo has no member {name!r}; its members are {', '.join(self._members)}")
        return self._members[name]


def _names(members: Sequence[Member]) -> str:
    return ", ".join(member.name for member in members)
