"""Which proxy leads to a server, by the rules of Go and so of kubectl.

Python's own rules differ: `urllib` knows no CIDR ranges, proxies loopback, and prefers the lower-case variables.
"""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

from karmada_py.kube.errors import BadCredentials

SOCKS_SCHEMES = ("socks5", "socks5h")


def server_url(text: str) -> URL:
    if (url := _url(text, ("http", "https"))) is None:
        raise BadCredentials(f"the server's address {text!r} is not an http or https URL")
    return url


def proxy_for(server: URL, named: str | None, environment: Mapping[str, str]) -> URL | None:
    """A proxy that is named for the server always holds. The environment's has exceptions."""
    if named:
        return _proxy_url(named, "the proxy's address")
    variable = f"{server.scheme.upper()}_PROXY"
    text = _variable(environment, variable)
    host = server.raw_host or ""
    exceptions = _variable(environment, "NO_PROXY").lower().split(",")
    if not text or is_loopback(host) or any(_covers(each.strip(), host, server.port) for each in exceptions):
        return None
    return _proxy_url(text if "://" in text else f"http://{text}", variable)


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _variable(environment: Mapping[str, str], name: str) -> str:
    return environment.get(name) or environment.get(name.lower(), "")


def _proxy_url(text: str, source: str) -> URL:
    if (url := _url(text, ("http", "https", *SOCKS_SCHEMES))) is None:
        raise BadCredentials(f"{source} is not an http, https or socks5 URL")  # not quoted: it may hold a password
    return url


def _url(text: str, schemes: tuple[str, ...]) -> URL | None:
    with suppress(ValueError):
        if (url := URL(text)).scheme in schemes and url.host and url.port != 0:
            return url
    return None


def _address(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        address = ip_address(host)
        return getattr(address, "ipv4_mapped", None) or address
    return None


def _covers(entry: str, host: str, port: int | None) -> bool:
    """Whether one entry of NO_PROXY exempts the server. A name is never resolved to compare it with an address."""
    if entry == "*":
        return True
    address = _address(host)
    with suppress(ValueError):
        network = ip_network(entry, strict=False)
        return address is not None and address in network
    name, _, only_port = entry.rpartition(":") if ":" in entry else (entry, "", "")
    if not name or only_port not in ("", str(port)):
        return False
    if address:
        return address == _address(name.strip("[]"))
    with suppress(UnicodeError):
        name = ".".join(label.encode("idna").decode() for label in name.split("."))
    if name.startswith((".", "*.")):
        return host.endswith(name.removeprefix("*"))
    return host == name or host.endswith(f".{name}")
