"""Asks the config's extenders on behalf of `plan` and `explain`. There is no way to a bind verb from here."""

import asyncio
from collections.abc import Sequence

import click

from karmada_py.api.binding import Binding
from karmada_py.api.config.extenders import Extender
from karmada_py.cli.inputs.source import bad_input
from karmada_py.cli.reports.terminal import warn
from karmada_py.controllers.placement.extenders.clients import ExtenderClients
from karmada_py.engine.framework.extenders import ExtenderRequest, ExtenderResult
from karmada_py.kube.errors import BadCredentials


class Caller:
    """Its connections are closed when the command ends."""

    def __init__(self, extenders: Sequence[Extender]) -> None:
        try:
            self._panel = ExtenderClients(extenders)
        except BadCredentials as error:
            raise bad_input(str(error)) from None
        self._warned: set[str] = set()
        context = click.get_current_context()
        self._runner = context.with_resource(asyncio.Runner())
        context.call_on_close(lambda: self._runner.run(self._panel.close()))

    def ask(self, question: ExtenderRequest, binding: Binding) -> ExtenderResult:
        answer = self._runner.run(self._panel.client(question.extender).ask(question, binding))
        if answer.failure and question.extender.ignorable and answer.failure not in self._warned:
            self._warned.add(answer.failure)
            warn(f"{answer.failure}; carrying on without it")
        return answer
