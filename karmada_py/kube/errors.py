"""What can go wrong in a request, as types that callers can tell apart, each with a message of one line."""

import aiohttp
import orjson

from karmada_py.api.base import Json

_MAX_FOREIGN_BODY = 200


class KubeError(Exception):
    """Any failure in talking to an API server."""

    def __init__(self, message: str) -> None:
        # A server's words and a kubeconfig's names end up on terminals, which must show them and not obey them.
        line = " ".join(message.split())
        super().__init__(
            line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)
        )


class BadCredentials(KubeError):
    """The kubeconfig, the service account or a certificate cannot be used."""


class Unreachable(KubeError):
    """No answer came. A write may have been applied all the same."""


class NotLeader(KubeError):
    """The write was not sent, because this process does not hold the lease."""


class ApiError(KubeError):
    """The server answered with a refusal. `status` is its Status object, if it sent one."""

    def __init__(self, message: str, code: int, status: Json) -> None:
        super().__init__(message)
        self.code = code
        self.status = status

    def has_cause(self, reason: str) -> bool:
        """Whether the server gave this cause, such as `NamespaceTerminating`."""
        return any(cause.get("reason") == reason for cause in (self.status.get("details") or {}).get("causes", ()))


class Unauthorized(ApiError):
    """401: the server does not accept the credentials."""


class Forbidden(ApiError):
    """403: authorization or admission refused the request."""


class NotFound(ApiError):
    """404: the object, its namespace or its resource does not exist."""


class Conflict(ApiError):
    """The write was based on a stale view."""


class AlreadyExists(Conflict):
    """409: an object of that name exists."""


class Expired(ApiError):
    """The server no longer has the history that a watch or a paged list needs."""


class Invalid(ApiError):
    """400, 413 or 422: the server will not take the request as it is."""


class TooManyRequests(ApiError):
    """429: the server is shedding load."""


class ServerError(ApiError):
    """5xx: the server failed."""


_BY_CODE: dict[int, type[ApiError]] = {
    400: Invalid,
    401: Unauthorized,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    410: Expired,
    413: Invalid,
    422: Invalid,
    429: TooManyRequests,
}


def from_status(action: str, code: int, status: Json) -> ApiError:
    kind = _BY_CODE.get(code, ServerError if code >= 500 else ApiError)
    if status.get("reason") == "AlreadyExists":
        kind = AlreadyExists
    return kind(f"cannot {action}: {status.get('message') or f'HTTP {code}'}", code, status)


def from_response(action: str, code: int, body: bytes) -> ApiError:
    try:
        status = orjson.loads(body)
    except orjson.JSONDecodeError:
        status = None
    if not isinstance(status, dict):
        status = {"message": f"HTTP {code} {body[:_MAX_FOREIGN_BODY].decode(errors='replace')}"}
    return from_status(action, code, status)


def from_network(action: str, server: str, error: Exception) -> Unreachable:
    cause: object = error
    if isinstance(error, TimeoutError):
        cause = "it timed out"
    elif isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = error.certificate_error
    elif isinstance(error, aiohttp.ClientConnectorError):
        cause = "connection refused" if isinstance(error.os_error, ConnectionRefusedError) else error.os_error
        if isinstance(error, aiohttp.ClientProxyConnectionError):
            cause = f"the proxy {error.host}:{error.port} failed: {cause}"
    elif isinstance(error, aiohttp.ClientPayloadError):
        cause = "the connection broke"
    elif isinstance(error, aiohttp.ClientResponseError):
        cause = error.message  # the whole error would show the proxy's URL, with its password
        if isinstance(error, aiohttp.ClientHttpProxyError):
            cause = f"the proxy answered {error.status} {cause}"
    return Unreachable(f"cannot {action}: no answer from {server}: {cause}")
