"""Tokens from a kubeconfig's `auth-provider`, through the `kubernetes` package."""

# The library's config package has no annotations.
# mypy: disable-error-code="no-untyped-call"

import base64
import time
from pathlib import Path

import aiohttp
import orjson
from kubernetes.aio.config import ConfigException
from kubernetes.aio.config.google_auth import google_auth_credentials
from kubernetes.aio.config.openid import OpenIDRequestor

from karmada_py.kube.access import Tls
from karmada_py.kube.kubeconfig import AuthProvider, KubeconfigError

_EXPIRY_MARGIN_SECONDS = 10


class _VerifyingRequestor(OpenIDRequestor):
    """The library's own would send the refresh token to the issuer without checking its certificate."""

    def _get_connector(self) -> aiohttp.TCPConnector:
        return aiohttp.TCPConnector(ssl=Tls(ca=self._ssl_ca_cert).context())


async def token_of(provider: AuthProvider, refreshed: dict[str, str]) -> str:
    """`refreshed` keeps new tokens from one call to the next, since we never write to a kubeconfig."""
    config = provider.config
    try:
        if provider.name == "oidc":
            return await _id_token(config, refreshed)
        if provider.name == "gcp":
            return str(
                (await google_auth_credentials(config)).token if "cmd-path" in config else config["access-token"]
            )
    except KeyError as error:
        raise KubeconfigError(f"the auth-provider {provider.name} has no valid token, and no {error}") from None
    except (ConfigException, aiohttp.ClientError, TypeError, ValueError) as error:
        raise KubeconfigError(f"the auth-provider {provider.name} failed: {error}") from None
    raise KubeconfigError(f"the auth-provider {provider.name!r} is not supported; use an exec plugin")


async def _id_token(config: dict[str, str], refreshed: dict[str, str]) -> str:
    for token in (config.get("id-token"), refreshed.get("id_token")):
        if token and not _has_expired(token):
            return token
    ca = base64.b64decode(config.get("idp-certificate-authority-data", ""))
    if not ca and (path := config.get("idp-certificate-authority")):
        ca = Path(path).read_bytes()  # noqa: ASYNC240
    issuer = _VerifyingRequestor(config["client-id"], config.get("client-secret", ""), config["idp-issuer-url"], ca)
    refreshed.update(await issuer.refresh_token(refreshed.get("refresh_token") or config["refresh-token"]))
    return refreshed["id_token"]


def _has_expired(token: str) -> bool:
    _, claims, _ = token.split(".")
    expiry = dict(orjson.loads(base64.urlsafe_b64decode(claims + "=="))).get("exp")
    return expiry is not None and expiry < time.time() + _EXPIRY_MARGIN_SECONDS
