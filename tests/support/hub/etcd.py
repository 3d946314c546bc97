"""An etcd that is not the chart's, with an authority of its own."""

import base64
from datetime import UTC, datetime, timedelta

from karmada_py.hub.authority import pair_files
from karmada_py.kube.access import Tls
from karmada_py.kube.certificates import certificate_pem, new_authority, new_client
from karmada_py.sandbox.process import LOOPBACK, Port, Process, Service
from karmada_py.sandbox.programs import program
from tests.support.harness import ref

_YEAR = timedelta(days=365)


class ExternalEtcd(Service):
    def __init__(self, folder):
        self._folder, self._port, self._peer_port = folder, Port(), Port()
        self._authority = new_authority("external", datetime.now(UTC), _YEAR)
        self.url = f"https://{self._port.address}"

    def start(self):
        for name, content in self._files(_YEAR).items():
            (self._folder / name).write_bytes(content)
        peers = f"http://{self._peer_port.address}"
        flags = {
            "data-dir": self._folder / "data",
            "listen-client-urls": self.url,
            "advertise-client-urls": self.url,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
            "client-cert-auth": "true",
            "trusted-ca-file": self._folder / "ca.crt",
            "cert-file": self._folder / "tls.crt",
            "key-file": self._folder / "tls.key",
        }
        command = [program("etcd"), *(f"--{flag}={value}" for flag, value in flags.items())]
        self._process = Process(command, self._folder / "etcd.log")
        self._process.wait_until(self._port.is_listening)

    def close(self):
        self._process.kill()
        self._port.release()
        self._peer_port.release()

    def tls(self):
        files = self._files(_YEAR)
        return Tls(files["ca.crt"], files["tls.crt"], files["tls.key"])

    def secret(self, name, namespace, lifetime=_YEAR):
        data = {file: base64.b64encode(content).decode() for file, content in self._files(lifetime).items()}
        return ref("v1", "Secret", name, namespace) | {"data": data}

    def _files(self, lifetime):
        identity = new_client("etcd", (), datetime.now(UTC), lifetime, self._authority, [LOOPBACK])
        return pair_files("tls", identity) | {"ca.crt": certificate_pem(self._authority.certificate)}
