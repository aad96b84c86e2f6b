"""Every write to the site's GitHub settings and to a project's connection."""

import re
from urllib.parse import urlsplit

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from django.conf import settings
from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from projects.base.outbound import url_problem
from projects.base.secrets.encryption import encrypt
from projects.models import Project, Role
from projects.people.access import require_role, require_site_admin
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from projects.repository.forge.connecting import establish, forge_of
from projects.repository.forge.credentials import app_client
from projects.repository.forge.models import MAX_ROUNDS, Connection, Server, connection_of
from projects.repository.forge.remote import Remote, git_environment
from projects.web.editing import hold_credentials

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@sensitive_variables()
def save_server(
    user: User, *, api_base: str = "", app_id: str = "", private_key: str = ""
) -> Server:
    """An empty key keeps the stored one, as long as the address and the App stay the same."""
    require_site_admin(user)
    stored = Server.current()
    server = Server(pk=1, api_base=_checked_base(api_base), app_id=app_id.strip())
    if private_key.strip():
        if not server.app_id:
            raise Refusal("app_id_required", "Give the App's ID with its key.", field="app_id")
        server.encrypted_private_key = encrypt(_checked_key(private_key))
    elif server.app_id:
        if (server.api_base, server.app_id) != (stored.api_base, stored.app_id):
            message = "Enter the private key. A stored one serves only its own App and address."
            raise Refusal("private_key_required", message, field="private_key")
        server.encrypted_private_key = stored.encrypted_private_key
    if server.has_app:
        server.app_slug = app_client(server).get("/app")["slug"]
    with transaction.atomic():
        server.save()
        record(user, "github.server_saved", None, server.api_base, app_id=server.app_id)
        through_app = Connection.objects.exclude(installation_id=None)
        through_app.update(encrypted_token="", token_expires_at=None)
    return server


@sensitive_variables()
def connect(
    user: User, project: Project, *, repository: str, token: str = "", forge: str = ""
) -> Connection:
    """Connect the project, or replace its credential. With no token, use the site's App.

    The forge is by default the one that the project is on, or else GitHub.
    """
    require_role(user, project, Role.OWNER)
    if project.is_demo:
        raise Conflict("demo_is_scripted", "The demo cannot be connected. Create a project.")
    earlier = connection_of(project)
    forge = forge or (earlier.forge if earlier else Connection.Kind.GITHUB)
    connection = establish(user, forge, repository, token, earlier)
    connection.project = project
    with hold_credentials(), transaction.atomic():
        project.lock()
        if earlier := connection_of(project):
            connection.pk, connection.delivery = earlier.pk, earlier.delivery
            connection.max_rounds = earlier.max_rounds
            is_same = earlier.repository_key == connection.repository_key
            connection.push_unreviewed = earlier.push_unreviewed and is_same
        connection.save()
        record(
            user,
            "github.connected",
            project,
            connection.repository,
            through_app=connection.uses_app,
        )
    return connection


def verify_connection(user: User, project: Project) -> Connection:
    """Check the access again. What is wrong is kept in ``problem``, not raised."""
    connection = _owned_connection(user, project)
    try:
        forge_of(connection).verify()
    except Refusal as refusal:
        connection.refresh_from_db()
        connection.problem = refusal.message
        connection.save(update_fields=["problem"])
    else:
        connection.save(force_update=True)
    return connection


@transaction.atomic
def set_delivery(
    user: User,
    project: Project,
    *,
    delivery: str | None = None,
    push_unreviewed: bool | None = None,
    max_rounds: int | None = None,
) -> Connection:
    connection = _owned_connection(user, project)
    if delivery is not None:
        if delivery not in Connection.Delivery.values:
            raise Refusal("invalid_delivery", "Delivery is pull_request or merge.")
        connection.delivery = delivery
    if push_unreviewed is not None:
        connection.push_unreviewed = push_unreviewed
    if max_rounds is not None:
        if not 0 <= max_rounds <= MAX_ROUNDS:
            message = f"A pull request can have 0 to {MAX_ROUNDS} follow-ups in a row."
            raise Refusal("invalid_max_rounds", message, field="max_rounds")
        connection.max_rounds = max_rounds
    connection.save(update_fields=["delivery", "push_unreviewed", "max_rounds"])
    record(
        user,
        "github.delivery_changed",
        project,
        connection.repository,
        delivery=delivery,
        push_unreviewed=push_unreviewed,
        max_rounds=max_rounds,
    )
    return connection


def update_clone(user: User, project: Project) -> None:
    """Fast-forward our own clone, from which settings and workflows are read."""
    remote = Remote(_owned_connection(user, project))
    repository, branch = remote.repository, project.default_branch
    if project.origin != Project.Origin.CLONED or repository.current_branch() != branch:
        message = (
            f"Only a clone that is on {branch} is updated here. Run `git pull` in {project.path}."
        )
        raise Conflict("not_cloned", message)
    tip = remote.fetch(branch)
    if tip is None:
        raise Conflict("unknown_branch", f"{remote.connection} has no branch {branch}.")
    with repository.lock():
        git = repository.git.with_environment(**git_environment(remote.connection))  # For Git LFS.
        git.run("merge", "--quiet", "--ff-only", "--no-autostash", tip)


@transaction.atomic
def disconnect(user: User, project: Project) -> None:
    connection = _owned_connection(user, project)
    connection.delete()
    record(user, "github.disconnected", project, connection.repository)


def _owned_connection(user: User, project: Project) -> Connection:
    require_role(user, project, Role.OWNER)
    connection = connection_of(project)
    if connection is None:
        raise Conflict("github_not_connected", "The project is not connected to GitHub or Gitea.")
    return connection


def _checked_base(text: str) -> str:
    base = text.strip().rstrip("/") or settings.AGENTWEAVER_GITHUB_API_URL
    problem = url_problem(base)
    if not problem and urlsplit(base).scheme != "https" and urlsplit(base).hostname not in LOOPBACK:
        problem = "Use an https:// address, since credentials are sent to it."
    if problem:
        raise Refusal("invalid_api_base", problem, field="api_base")
    return base


@sensitive_variables()
def _checked_key(text: str) -> str:
    # A key that was copied out of a variable or a JSON file has its line ends spelt out.
    pem = re.sub(r"\r\n|(\\r)?\\n", "\n", text.strip("\ufeff \t\r\n"))
    try:
        key = load_pem_private_key(pem.encode(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        message = "Paste the whole .pem file that GitHub made for the App, from BEGIN to END."
        raise Refusal("invalid_private_key", message, field="private_key")
    return pem
