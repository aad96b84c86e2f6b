"""Turning what is stored into a client. Only here is a GitHub credential decrypted."""

import time
from datetime import datetime, timedelta

from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from projects.base.secrets.encryption import decrypt, encrypt
from projects.base.secrets.masking import keep_secret
from projects.repository.github.client import Client, GitHubError
from projects.repository.github.models import Connection, Server

PERMISSIONS = {"contents": "write", "pull_requests": "write", "issues": "read"}
# Enough for a slow clone or push to finish on the token that it began with.
RENEW_BEFORE = timedelta(minutes=15)


@sensitive_variables()
def client_for(connection: Connection) -> Client:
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
    return Client(connection.api_base, keep_secret(_read(connection.encrypted_token, "token")))


def require_same_server(connection: Connection) -> Server:
    server = Server.current()
    if connection.api_base != server.api_base:
        raise GitHubError(
            "github_server_changed",
            f"The project was connected at {connection.api_base}, and the site now uses "
            f"{server.api_base}. Connect it again in its settings, under GitHub.",
        )
    return server


@sensitive_variables()
def app_client(server: Server) -> Client:
    """The App itself, which can find its installations and ask for their tokens."""
    import jwt  # With its ciphers it is slow to load, and most processes never need it.

    if not server.has_app:
        raise GitHubError("github_app_missing", "The site has no GitHub App.")
    now = int(time.time())
    # GitHub allows ten minutes, and advises dating it back in case the clocks differ.
    claims = {"iat": now - 60, "exp": now + 480, "iss": server.app_id}
    key = _read(server.encrypted_private_key, "private key")
    return Client(server.api_base, keep_secret(jwt.encode(claims, key, "RS256")))


@sensitive_variables()
def renew_token(server: Server, connection: Connection) -> None:
    """Give the instance a token for its one repository, whatever else the installation covers."""
    only: dict[str, object] = (
        {"repository_ids": [connection.repository_id]}
        if connection.repository_id
        else {"repositories": [connection.repository.partition("/")[2]]}
    )
    path = f"/app/installations/{connection.installation_id}/access_tokens"
    issued = app_client(server).post(path, permissions=PERMISSIONS, **only)
    connection.encrypted_token = encrypt(issued["token"])
    connection.token_expires_at = datetime.fromisoformat(issued["expires_at"])


def _read(encrypted: str, what: str) -> str:
    secret = decrypt(encrypted)
    if secret is None:
        message = (
            f"The stored GitHub {what} was encrypted under another secret key. Enter it again."
        )
        raise GitHubError("github_credential_unreadable", message)
    return secret
