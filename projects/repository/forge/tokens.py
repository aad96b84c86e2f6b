"""Named tokens: what a workflow's ``credential`` refers to."""

import re

from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal, Unprocessable
from projects.repository.forge.connecting import establish
from projects.repository.forge.credentials import require_same_server
from projects.repository.forge.models import Connection, NamedToken, connection_of

NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
MAX_TOKENS = 20


@sensitive_variables()
def save_token(user: User, project: Project, *, name: str, token: str) -> NamedToken:
    """Store a token that works on the connected repository, or replace the one of this name."""
    require_role(user, project, Role.OWNER)
    name = name.strip().lower()
    if not NAME.fullmatch(name):
        message = "A name has up to 64 letters, digits, dots, hyphens and underscores."
        raise Refusal("invalid_credential_name", message, field="name")
    if not token.strip():
        raise Refusal("token_required", "Paste the token.", field="token")
    if token.strip().lower() in name:
        raise Refusal("invalid_credential_name", "The name is shown to everyone.", field="name")
    connection = _connection(project)
    require_same_server(connection)
    tried = establish(user, connection.forge, connection.address, token, connection)
    if tried.repository_id != connection.repository_id:
        message = f"{connection} is now another repository. Connect the project again."
        raise Conflict("github_repository_replaced", message)
    kept = ("api_base", "repository_id", "encrypted_token", "login")
    with transaction.atomic():
        project.lock()
        if project.named_tokens.exclude(name=name).count() >= MAX_TOKENS:
            raise Conflict("too_many_credentials", f"A project has {MAX_TOKENS} of them at most.")
        record(user, "credential.saved", project, name, login=tried.login)
        values = {field: getattr(tried, field) for field in kept}
        return project.named_tokens.update_or_create(name=name, defaults=values)[0]


@transaction.atomic
def delete_token(user: User, token: NamedToken) -> None:
    require_role(user, token.project, Role.OWNER)
    record(user, "credential.deleted", token.project, token.name)
    token.delete()


def connection_with(project: Project, name: str) -> Connection:
    """The project's connection with the named token in place of its own. Never save it."""
    token = project.named_tokens.filter(name=name.lower()).first()
    if token is None:
        # The name is not repeated: someone may have pasted the token itself in its place.
        raise Unprocessable(
            "credential_not_found",
            "The project has no credential of the name that the workflow gives. "
            "An owner can add it in the project's settings, under Forge.",
        )
    connection = _connection(project)
    if (token.api_base, token.repository_id) != (connection.api_base, connection.repository_id):
        raise Unprocessable(
            "credential_for_other_repository",
            f"The credential {token} was stored for another repository than {connection}. "
            "An owner can enter it again.",
        )
    connection.encrypted_token, connection.login = token.encrypted_token, token.login
    connection.installation_id = connection.token_expires_at = None
    return connection


def _connection(project: Project) -> Connection:
    if connection := connection_of(project):
        return connection
    message = "A credential needs the project to be connected to GitHub or Gitea first."
    raise Conflict("github_not_connected", message)
