"""The demo after its story: it stays up, says what to try, and serves the commands that cause faults."""

import os
import shlex
import sysconfig
import time
from contextlib import suppress

from karmada_py.cli.demo.control import listening
from karmada_py.cli.demo.faults import Faults
from karmada_py.cli.demo.federation import Federation
from karmada_py.cli.reports.terminal import Report, warn
from karmada_py.sandbox.programs import program

_RESTART_SECONDS = 10
_THINGS_TO_TRY = {
    "Look around:": """\
karmada-py doctor --service-account karmada-system/karmada-py
karmada-py get
karmada-py get pods deployment/web
karmada-py logs deployment/web
kubectl --context eu-1 get deployments
tail -f {log}""",
    "Lose a member, and get it back:": """\
karmada-py demo kill us-1
karmada-py demo revive us-1""",
    "Roll out an image that cannot be pulled, and then let it through:": """\
karmada-py demo break-image nginx:next
kubectl set image deployment/web '*=nginx:next'
karmada-py explain deployment/web
karmada-py demo fix-image nginx:next
kubectl rollout status deployment/web""",
}


def stay(report: Report, federation: Federation) -> None:
    """Returns at Ctrl-C."""
    kubeconfig, operator = federation.write_kubeconfig(), federation.operator
    folders = dict.fromkeys([sysconfig.get_path("scripts"), *(str(program(n).parent) for n in ("kubectl", "helm"))])
    with suppress(KeyboardInterrupt), listening(kubeconfig, Faults(federation.members).perform) as server:
        report.section("It stays up until you press Ctrl-C. In another terminal:")
        report.section()
        report.verbatim(f"export KUBECONFIG={shlex.quote(str(kubeconfig))}")
        report.verbatim(f'export PATH={shlex.quote(os.pathsep.join(folders))}:"$PATH"')
        for title, commands in _THINGS_TO_TRY.items():
            report.section(title)
            report.verbatim(commands.format(log=shlex.quote(str(operator.log_file))))
        restarted = float("-inf")
        while True:
            server.handle_request()
            # As a kubelet would. The operator exits when it loses its lease, as it can if this machine sleeps.
            if operator.process.exit_code is not None and time.monotonic() - restarted > _RESTART_SECONDS:
                warn(f"the operator exited with status {operator.process.exit_code}, and is being started again")
                operator.kill()
                operator.start(wait=False)
                restarted = time.monotonic()
