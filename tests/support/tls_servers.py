"""A TLS server and proxies on loopback that record who came, and how."""

import asyncio
import base64
import ssl
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime, timedelta

from aiohttp import web
from cryptography import x509

from karmada_py.kube import certificates
from karmada_py.kube.certificates import certificate_pem, key_pem
from karmada_py.sandbox.process import LOOPBACK

NAME = "api.corp.invalid"
"""Only the proxies here know where it is."""
NOT_LOOPBACK = "0.0.0.0"
"""Go would proxy this address, yet a direct connection to it arrives on loopback."""


def issue(name, signer, *extensions):
    return certificates._issue(name, datetime.now(UTC), timedelta(days=1), signer, *extensions)


def names(*hosts):
    return x509.SubjectAlternativeName(map(certificates._general_name, hosts))


ROOT = issue("root", None, x509.BasicConstraints(ca=True, path_length=None))
INTERMEDIATE = issue("intermediate", ROOT, x509.BasicConstraints(ca=True, path_length=0))
STRANGER = issue("stranger", None, x509.BasicConstraints(ca=True, path_length=0))
SERVER = issue("server", INTERMEDIATE, names(LOOPBACK, NOT_LOOPBACK, NAME, "other.invalid"))
ALICE = issue("alice", ROOT, x509.ExtendedKeyUsage([x509.OID_CLIENT_AUTH]))


def pem(identity):
    return certificate_pem(identity.certificate).decode()


def key(identity):
    return key_pem(identity.key).decode()


def encoded(text):
    return base64.b64encode(text.encode()).decode()


class Servers:
    """`seen` is what the last request showed, and holds only what was there."""

    def __init__(self, folder):
        self.seen = {}
        self.answer = lambda: web.json_response({})
        (folder / "serving.pem").write_text(pem(SERVER) + pem(INTERMEDIATE) + key(SERVER))
        self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cadata=pem(ROOT))
        self._tls.verify_flags = ssl.VERIFY_DEFAULT
        self._tls.load_cert_chain(folder / "serving.pem")
        self._tls.verify_mode = ssl.CERT_OPTIONAL
        self._tls.sni_callback = lambda _, name, __: self.seen.update({"sni": name} if name else {})
        self._stack = AsyncExitStack()

    async def __aenter__(self):
        runner = web.ServerRunner(web.Server(self._record), shutdown_timeout=0.01)
        await runner.setup()
        self._stack.push_async_callback(runner.cleanup)
        for tls in (self._tls, None):
            await web.TCPSite(runner, LOOPBACK, 0, ssl_context=tls).start()
        self.port, self.plain_port = (port for _, port in runner.addresses)
        self.url = f"https://{LOOPBACK}:{self.port}"
        self.proxies = {
            "http": await self._listen(self._connect),
            "https": await self._listen(self._connect, self._tls),
            "socks": await self._listen(self._socks),
        }
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    async def _listen(self, handler, tls=None):
        server = await asyncio.start_server(handler, LOOPBACK, 0, ssl=tls)
        self._stack.callback(server.close)
        return f"{LOOPBACK}:{server.sockets[0].getsockname()[1]}"

    async def _record(self, request):
        if prefix := request.path.removesuffix("/version"):
            self.seen["at"] = prefix
        for name in {name.lower() for name in request.headers}:
            if name == "authorization" or name.startswith("impersonate-"):
                self.seen[name] = " + ".join(request.headers.getall(name))
        if peer := request.get_extra_info("peercert"):
            self.seen["certificate"] = peer["subject"][0][0][1]
        return self.answer()

    async def _connect(self, reader, writer):
        first, *headers = (await reader.readuntil(b"\r\n\r\n")).decode().splitlines()
        self.seen["proxy"] = f"CONNECT {first.split()[1].rpartition(':')[0]}"
        for header in headers:
            if header.lower().startswith("proxy-authorization"):
                self.seen["proxy login"] = base64.b64decode(header.split()[-1]).decode()
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await self._tunnel(reader, writer)

    async def _socks(self, reader, writer):
        async def counted():
            return await reader.readexactly((await reader.readexactly(1))[0])

        await reader.readexactly(1)
        if 2 in await counted():  # the client offers a name and a password
            writer.write(b"\5\2")
            await reader.readexactly(1)
            self.seen["proxy login"] = f"{(await counted()).decode()}:{(await counted()).decode()}"
            writer.write(b"\1\0")
        else:
            writer.write(b"\5\0")
        is_name = (await reader.readexactly(4))[3] == 3
        host = (await counted()).decode() if is_name else ".".join(map(str, await reader.readexactly(4)))
        await reader.readexactly(2)
        self.seen["proxy"] = f"SOCKS {host}"
        writer.write(b"\5\0\0\1" + bytes(6))
        await self._tunnel(reader, writer)

    async def _tunnel(self, reader, writer):
        """Leads to our own server, whatever was asked for."""

        async def copy(source, sink):
            with suppress(OSError, asyncio.CancelledError):
                while data := await source.read(2**16):
                    sink.write(data)
            sink.close()

        far_reader, far_writer = await asyncio.open_connection(LOOPBACK, self.port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))
