"""Sign in with Slack: the two calls of OpenID Connect's code flow."""

import asyncio
import hashlib
import logging
from collections.abc import Mapping
from typing import Any

import httpx2

from bob.config import Config
from bob.errors import NotAllowed

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10


async def authorization_url(config: Config, callback: str, secret: str) -> str:
    """State and nonce are made from a secret in the browser's cookie, so any Bob can finish what another began."""
    client = await asyncio.to_thread(_client, config)
    made = await client.create_authorization_url(callback, state=state_of(secret), nonce=_nonce_of(secret))
    return str(made["url"])


async def verified_claims(config: Config, callback: str, secret: str, code: str) -> Mapping[str, Any]:
    client = await asyncio.to_thread(_client, config)
    from authlib.common.errors import AuthlibBaseError

    expected = {
        "iss": {"essential": True, "values": [_issuer(config)]},
        "aud": {"essential": True, "values": [config.slack_client_id]},
    }
    try:
        token = await client.fetch_access_token(callback, code=code)
        claims = await client.parse_id_token(token, _nonce_of(secret), claims_options=expected)
    except (AuthlibBaseError, httpx2.HTTPError, ValueError) as error:
        log.warning("Sign in with Slack failed (%s).", getattr(error, "error", type(error).__name__))
        claims = None
    if not claims:
        raise NotAllowed("Slack did not confirm who you are. Try again, or get a link with /bob console in Slack.")
    return dict(claims)


def state_of(secret: str) -> str:
    return hashlib.sha256(f"state {secret}".encode()).hexdigest()


def _nonce_of(secret: str) -> str:
    return hashlib.sha256(f"nonce {secret}".encode()).hexdigest()


def _issuer(config: Config) -> str:
    return config.slack_api_url.rstrip("/").removesuffix("/api")


def _client(config: Config) -> Any:
    """Authlib takes a while to import, and so does loading the certificates."""
    from authlib.integrations.starlette_client import OAuth

    assert config.slack_client_secret
    issuer = _issuer(config)
    return OAuth().register(
        "slack",
        client_id=config.slack_client_id,
        client_secret=config.slack_client_secret.get_secret_value(),
        authorize_url=f"{issuer}/openid/connect/authorize",
        access_token_url=f"{issuer}/api/openid.connect.token",
        jwks_uri=f"{issuer}/openid/connect/keys",
        id_token_signing_alg_values_supported=["RS256"],
        client_kwargs={"scope": "openid", "timeout": TIMEOUT_SECONDS, "verify": httpx2.create_ssl_context()},
    )
