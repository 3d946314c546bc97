"""The HTTPS server on loopback that a member's Nodes point at."""

import json
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from karmada_py.sandbox.client import Json, ref
from karmada_py.sandbox.errors import ApiError
from karmada_py.sandbox.kubelet.logs import Logs
from karmada_py.sandbox.kubelet.shell import Shell
from karmada_py.sandbox.kubelet.spdy import Streams
from karmada_py.sandbox.plane import ControlPlane
from karmada_py.sandbox.process import LOOPBACK, Service

_POLL_SECONDS = 0.5


class KubeletServer(Service):
    """Serves the logs of a running cluster's pods, and commands in them. All its nodes share it."""

    def __init__(self, cluster: ControlPlane) -> None:
        self.logs = Logs()
        self._cluster = cluster
        self._server: ThreadingHTTPServer | None = None

    def start(self) -> None:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self._cluster.folder / "serving.crt", self._cluster.folder / "serving.key")
        server = self._server = ThreadingHTTPServer((LOOPBACK, 0), lambda *call: _Call(self._cluster, self.logs, *call))
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, name="kubelet", daemon=True).start()

    def close(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()

    @property
    def node_status(self) -> Json:
        """The fields of a Node's status that lead the API server here."""
        assert self._server is not None
        return {
            "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self._server.server_port}},
        }


class _Call(BaseHTTPRequestHandler):
    """One request from the API server, for /containerLogs/NAMESPACE/POD/CONTAINER or the same under /exec."""

    protocol_version = "HTTP/1.1"

    def __init__(self, cluster: ControlPlane, logs: Logs, *call: object) -> None:
        self._cluster, self._logs = cluster, logs
        with suppress(OSError, ApiError):  # the API server has hung up, or has been killed
            super().__init__(*call)  # type: ignore[arg-type]

    def log_message(self, *_: object, **__: object) -> None:
        pass

    def do_GET(self) -> None:
        url, self.close_connection = urlsplit(self.path), True
        self._query = parse_qs(url.query, keep_blank_values=True)
        match url.path.split("/"):
            case ["", "containerLogs" | "exec" as action, namespace, name, container]:
                pod = self._cluster.get(ref("v1", "Pod", name, namespace))
                (self._exec if action == "exec" else self._log)(pod, container)
            case _:
                self._refuse(HTTPStatus.NOT_FOUND, "a simulated kubelet serves only logs and exec")

    do_POST = do_GET  # noqa: N815

    def _option(self, name: str) -> str:
        return self._query.get(name, [""])[0]

    def _log(self, pod: Json, container: str) -> None:
        status, named = _status(pod, container), f'container "{container}" in pod "{pod["metadata"]["name"]}"'
        run = status.get("restartCount", 0) - bool(self._option("previous"))
        if run < 0:
            return self._refuse(HTTPStatus.BAD_REQUEST, f"previous terminated {named} not found")
        if (waiting := status.get("state", {}).get("waiting")) and not status.get("restartCount"):
            return self._refuse(HTTPStatus.BAD_REQUEST, f"{named} is waiting to start: {waiting.get('reason')}")
        self._answer(HTTPStatus.OK, {"Transfer-Encoding": "chunked", "Connection": "close"})
        lines = self._logs.read(pod, container, run)
        count, since = len(lines), self._since()
        lines = lines[max(0, count - int(self._option("tailLines") or count)) :]
        while True:
            stamp = "%Y-%m-%dT%H:%M:%S.%f000Z " if self._option("timestamps") else ""
            if text := b"".join(line.time.strftime(stamp).encode() + line.text for line in lines if line.time >= since):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(text), text))
            if not self._option("follow"):
                break
            lines = self._logs.read(pod, container, run, after=count, patience=_POLL_SECONDS)
            count += len(lines)
            if not lines and not self._is_running(pod, container, run):
                break
        self.wfile.write(b"0\r\n\r\n")
        return None

    def _since(self) -> datetime:
        if seconds := self._option("sinceSeconds"):
            return datetime.now(UTC) - timedelta(seconds=int(seconds))
        return datetime.fromisoformat(self._option("sinceTime") or "1970-01-01T00:00:00Z")

    def _is_running(self, pod: Json, container: str, run: int) -> bool:
        status = _status(self._cluster.find(pod) or {}, container)
        return "running" in status.get("state", {}) and status.get("restartCount", 0) == run

    def _exec(self, pod: Json, container: str) -> None:
        if "running" not in _status(pod, container).get("state", {}):
            return self._refuse(HTTPStatus.BAD_REQUEST, f'container "{container}" is not running')
        upgrade = {"Connection": "Upgrade", "Upgrade": "SPDY/3.1", "X-Stream-Protocol-Version": "v4.channel.k8s.io"}
        self._answer(HTTPStatus.SWITCHING_PROTOCOLS, upgrade)
        has_terminal = bool(self._option("tty"))
        wanted = {
            "error": True,
            "stdin": self._option("input"),
            "stdout": self._option("output"),
            "stderr": self._option("error") and not has_terminal,
            "resize": has_terminal,
        }
        streams = Streams(self.rfile, self.wfile, [name for name, is_wanted in wanted.items() if is_wanted])
        code = Shell(pod, streams, has_terminal).run(self._query.get("command", []))
        causes = [{"reason": "ExitCode", "message": str(code)}]
        failure = {"status": "Failure", "reason": "NonZeroExitCode", "details": {"causes": causes}}
        streams.write("error", json.dumps(failure if code else {"status": "Success"}).encode())
        return streams.finish()

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._answer(status, {"Content-Length": str(len(message.encode())), "Connection": "close"})
        self.wfile.write(message.encode())

    def _answer(self, status: HTTPStatus, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


def _status(pod: Json, container: str) -> Json:
    statuses = (pod.get("status", {}).get(sort, ()) for sort in ("initContainerStatuses", "containerStatuses"))
    return next((each for sort in statuses for each in sort if each["name"] == container), {})
