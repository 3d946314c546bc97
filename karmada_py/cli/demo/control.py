"""How `karmada-py demo kill` and its like reach a demo that stays up.

The demo listens on a Unix socket beside its kubeconfig, in a folder that only its user can enter. So these commands
talk to no API server, and can do nothing to a real cluster.
"""

import json
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from socketserver import StreamRequestHandler, UnixStreamServer
from typing import Any

import click

from karmada_py.cli.errors import BadInput

_SOCKET = "demo.sock"


def ask(action: str, **arguments: object) -> str:
    """Has the demo that $KUBECONFIG belongs to do something, and returns what it says once it is done."""
    kubeconfigs = [Path(each) for each in os.environ.get("KUBECONFIG", "").split(os.pathsep) if each]
    paths = [path for each in kubeconfigs if (path := each.parent / _SOCKET).is_socket()]
    if not paths:
        raise BadInput("KUBECONFIG names no running demo: start `karmada-py demo --keep`, and paste its export lines")
    try:
        with socket.socket(socket.AF_UNIX) as demo:
            demo.connect(str(paths[0]))
            demo.sendall(json.dumps({"action": action, "arguments": arguments}).encode() + b"\n")
            answer = json.loads(demo.makefile("rb").readline())
    except (OSError, ValueError):
        raise click.ClickException("the demo has stopped") from None
    if "error" in answer:
        raise (BadInput if answer["isBadInput"] else click.ClickException)(answer["error"])
    return str(answer["said"])


def listening(kubeconfig: Path, perform: Callable[[str, dict[str, Any]], str]) -> UnixStreamServer:
    """A server whose `handle_request` carries out one `ask`, or returns after a moment if there is none."""

    class Handler(StreamRequestHandler):
        timeout = 5

        def handle(self) -> None:
            with suppress(OSError, json.JSONDecodeError):  # the command was interrupted
                request = json.loads(self.rfile.readline())
                answer: dict[str, object]
                try:
                    answer = {"said": perform(request["action"], request["arguments"])}
                except click.ClickException as error:
                    answer = {"error": error.message, "isBadInput": isinstance(error, BadInput)}
                self.wfile.write(json.dumps(answer).encode() + b"\n")

    server = UnixStreamServer(str(kubeconfig.parent / _SOCKET), Handler)
    server.timeout = 0.5
    return server
