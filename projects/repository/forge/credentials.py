"""Turning what is stored into a client. Only here is a forge's credential decrypted."""

import time
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from projects.base.secrets.encryption import decrypt, encrypt
from projects.base.secrets.masking import keep_secret
from projects.repository.forge.client import Client
from projects.repository.forge.errors import ForgeError
from projects.repository.forge.models import Connection, Server

PERMISSIONS = {"contents": "write", "pull_requests": "write", "issues": "read"}
CI_PERMISSIONS = ("actions", "checks", "statuses")
"""Asked for, to read, where the installation has them."""
GITHUB_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
# Enough for a slow clone or push to finish on the token that it began with.
RENEW_BEFORE = timedelta(minutes=15)


@sensitive_variables()
def client_for(connection: Connection) -> Client:
    if not connection.is_on_github:
        return Client(
            connection.api_base,
            _token_of(connection),
            connection.forge_name,
            size_parameter="limit",
            is_public_only=not connection.allow_private,
        )
    server = require_same_server(connection)
    expiry = connection.token_expires_at
    if connection.uses_app and (expiry is None or expiry < timezone.now() + RENEW_BEFORE):
        renew_token(server, connection)
        Connection.objects.filter(
            pk=connection.pk,
            installation_id=connection.installation_id,
            repository_id=connection.repository_id,
        ).update(
            encrypted_token=connection.encrypted_token,
            token_expires_at=connection.token_expires_at,
        )
    return Client(connection.api_base, _token_of(connection), headers=GITHUB_HEADERS)


def _token_of(connection: Connection) -> str:
    return keep_secret(_read(connection.encrypted_token, f"{connection.forge_name} token"))


def require_same_server(connection: Connection) -> Server:
    server = Server.current()
    if connection.is_on_github and connection.api_base != server.api_base:
        raise ForgeError(
            "github_server_changed",
            f"The project was connected at {connection.api_base}, and the site now uses "
            f"{server.api_base}. Connect it again in its settings, under Forge.",
        )
    return server


@sensitive_variables()
def app_client(server: Server) -> Client:
    """The App itself, which can find its installations and ask for their tokens."""
    import jwt  # With its ciphers it is slow to load, and most processes never need it.

    if not server.has_app:
        raise ForgeError("github_app_missing", "The site has no GitHub App.")
    now = int(time.time())
    # GitHub allows ten minutes, and advises dating it back in case the clocks differ.
    claims = {"iat": now - 60, "exp": now + 480, "iss": server.app_id}
    key = _read(server.encrypted_private_key, "GitHub private key")
    token = keep_secret(jwt.encode(claims, key, "RS256"))
    return Client(server.api_base, token, headers=GITHUB_HEADERS)


def installation_of(server: Server, connection: Connection) -> dict[str, Any]:
    try:
        return dict(app_client(server).get(f"/repos/{connection.repository}/installation"))
    except ForgeError as error:
        if error.http_status != 404:
            raise
        message = f"The App {server.app_slug} is not installed on {connection.repository}."
        raise ForgeError("github_app_not_installed", message) from None


@sensitive_variables()
def renew_token(server: Server, connection: Connection) -> None:
    """Give the instance a token for its one repository, whatever else the installation covers."""
    only: dict[str, object] = (
        {"repository_ids": [connection.repository_id]}
        if connection.repository_id
        else {"repositories": [connection.repository.partition("/")[2]]}
    )
    app, path = app_client(server), f"/app/installations/{connection.installation_id}"
    granted = app.get(path)["permissions"]
    permissions = PERMISSIONS | {name: "read" for name in CI_PERMISSIONS if name in granted}
    issued = app.post(f"{path}/access_tokens", permissions=permissions, **only)
    connection.encrypted_token = encrypt(issued["token"])
    connection.token_expires_at = datetime.fromisoformat(issued["expires_at"])


def _read(encrypted: str, what: str) -> str:
    secret = decrypt(encrypted)
    if secret is None:
        message = f"The stored {what} was encrypted under another secret key. Enter it again."
        raise ForgeError("github_credential_unreadable", message)
    return secret
