"""Finding out whether a credential can do all that a project needs, and saying what it lacks."""

import re
from typing import Any

from django.core.exceptions import PermissionDenied
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from projects.base.secrets.encryption import encrypt
from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.repository.git.credentials import TOKEN_USER
from projects.repository.github.client import Client, GitHubError
from projects.repository.github.credentials import (
    PERMISSIONS,
    app_client,
    client_for,
    renew_token,
    require_same_server,
)
from projects.repository.github.models import Connection, Server

_NAME = re.compile(
    r"(?:https?://(?:[^/@\s]*@)?[^/@\s]+/|git@[^:/\s]+:|(?:www\.)?github\.com/)?"
    r"(\w[\w-]{0,99}/(?!\.\.?(?:\.git)?/?$)[\w.-]{1,99}?)(?:\.git)?/?",
    re.ASCII | re.IGNORECASE,
)
_TOKEN = re.compile(r"[!-~]{8,4000}")


def full_name(text: str) -> str:
    """``owner/name``, from itself or from a repository's address."""
    if match := _NAME.fullmatch(text.strip()):
        return match[1]
    raise Refusal("invalid_repository", "Name the repository as owner/name.", field="repository")


@sensitive_variables()
def establish(user: User, repository: str, token: str) -> Connection:
    """A verified connection, not saved and with no project. With no token it uses the App."""
    server, token = Server.current(), token.strip()
    connection = Connection(api_base=server.api_base, repository=full_name(repository))
    if token:
        if not _TOKEN.fullmatch(token):
            message = "That is not a GitHub token. Paste it alone, with no spaces."
            raise Refusal("invalid_token", message, field="token")
        connection.encrypted_token = encrypt(token)
    elif not server.has_app:
        raise Refusal("token_required", "Give a token: the site has no GitHub App.", field="token")
    elif not server.lends_app_to(user):
        raise PermissionDenied(
            "Only a site admin can connect a repository through the site's GitHub App. "
            "Ask one, or give a token of your own."
        )
    verify(connection, through_app=not token)
    return connection


def verify(connection: Connection, *, through_app: bool) -> None:
    """Fill in the instance from GitHub, or refuse with all that is missing."""
    if through_app:
        _find_installation(connection)
    client = client_for(connection)
    if not through_app:
        connection.login = client.get("/user")["login"]
    if read_repository(client, connection).get("archived"):
        message = f"{connection.repository} is archived, so nothing can be pushed to it."
        raise GitHubError("github_repository_archived", message)
    lacks = {
        "contents": not _may_push(client, connection),
        "pull_requests": not _may_list(client, f"{connection.path}/pulls"),
        "issues": not _may_list(client, f"{connection.path}/issues"),
    }
    _require_none([name for name, is_lacking in lacks.items() if is_lacking], connection)
    connection.verified_at, connection.problem = timezone.now(), ""


def read_repository(client: Client, connection: Connection) -> dict[str, Any]:
    """Bring the instance up to date with a rename or a new default branch."""
    try:
        found: dict[str, Any] = client.get(connection.path)
    except GitHubError as error:
        if error.http_status != 404:
            raise
        message = f"{connection.repository} does not exist, or {connection.login} cannot see it."
        raise GitHubError("github_repository_not_found", message) from None
    if connection.repository_id not in (None, found["id"]):
        message = f"{connection.repository} is now another repository. Connect the project again."
        raise GitHubError("github_repository_replaced", message)
    connection.repository, connection.repository_id = found["full_name"], found["id"]
    connection.html_url, connection.clone_url = found["html_url"], found["clone_url"]
    connection.default_branch = found["default_branch"]
    return found


def _find_installation(connection: Connection) -> None:
    server = require_same_server(connection)
    try:
        installation = app_client(server).get(f"{connection.path}/installation")
    except GitHubError as error:
        if error.http_status != 404:
            raise
        message = f"The App {server.app_slug} is not installed on {connection.repository}."
        raise GitHubError("github_app_not_installed", message) from None
    connection.installation_id, connection.login = installation["id"], f"{server.app_slug}[bot]"
    granted = installation["permissions"]
    missing = [
        name for name, level in PERMISSIONS.items() if granted.get(name) not in (level, "write")
    ]
    _require_none(missing, connection)
    renew_token(server, connection)


def _may_push(client: Client, connection: Connection) -> bool:
    """Ask as git would. The API tells what the token's user may do, not what the token may."""
    url = f"{connection.clone_url}/info/refs?service=git-receive-pack"
    response = client.send("GET", url, auth=(TOKEN_USER, client.token))
    if not response.is_success and response.status_code not in (401, 403, 404):
        raise client.failure(response)
    return response.is_success


def _may_list(client: Client, path: str) -> bool:
    try:
        client.items(path, 1)
    except GitHubError as error:
        if error.http_status not in (403, 404, 410):
            raise
        return error.http_status == 410  # The repository has turned the feature off.
    return True


def _require_none(missing: list[str], connection: Connection) -> None:
    if missing:
        named = (f"{name.replace('_', ' ').capitalize()} ({PERMISSIONS[name]})" for name in missing)
        raise Refusal(
            "github_permissions_missing",
            f"{connection.login} lacks permissions on {connection.repository}: {', '.join(named)}.",
            missing=missing,
        )
