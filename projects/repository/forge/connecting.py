"""From what a person typed to a verified connection, and from a connection to its forge."""

import re

from django.core.exceptions import PermissionDenied
from django.views.decorators.debug import sensitive_variables

from projects.base.outbound import Forbidden, check_url
from projects.base.secrets.encryption import encrypt
from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.repository.forge.gitea import Gitea
from projects.repository.forge.github import GitHub
from projects.repository.forge.interface import Forge
from projects.repository.forge.models import Connection, Server
from projects.repository.forge.names import full_name, gitea_address

FORGES: dict[str, type[Forge]] = {Connection.Kind.GITHUB: GitHub, Connection.Kind.GITEA: Gitea}

_TOKEN = re.compile(r"[!-~]{8,4000}")


def forge_of(connection: Connection) -> Forge:
    return FORGES[connection.forge](connection)


@sensitive_variables()
def establish(
    user: User, forge: str, repository: str, token: str, earlier: Connection | None = None
) -> Connection:
    """A verified connection, not saved and with no project. With no token it uses the App.

    ``earlier`` is the project's present one.
    """
    token = token.strip()
    if forge == Connection.Kind.GITEA:
        connection = _to_gitea(user, repository, earlier)
    else:
        connection = Connection(
            api_base=Server.current().api_base, repository=full_name(repository)
        )
    if not token:
        _require_app(user, connection)
    elif _TOKEN.fullmatch(token):
        connection.encrypted_token = encrypt(token)
    else:
        message = f"That is not a {connection.forge_name} token. Paste it alone, with no spaces."
        raise Refusal("invalid_token", message, field="token")
    forge_of(connection).verify()
    return connection


def _to_gitea(user: User, address: str, earlier: Connection | None) -> Connection:
    """A site admin's word for a private server holds when an owner renews the token."""
    api_base, name = gitea_address(address)
    is_allowed = earlier is not None and earlier.allow_private and earlier.api_base == api_base
    allow_private = user.is_superuser or is_allowed
    try:
        check_url(api_base, allow_private=allow_private)
    except Forbidden as refusal:
        raise Refusal(refusal.code, refusal.message, field="repository") from None
    if not (allow_private or api_base.startswith("https:")):
        message = "Use an https:// address, since the token is sent to it."
        raise Refusal("invalid_repository", message, field="repository")
    return Connection(
        forge=Connection.Kind.GITEA, api_base=api_base, repository=name, allow_private=allow_private
    )


def _require_app(user: User, connection: Connection) -> None:
    server = Server.current()
    if not connection.is_on_github:
        raise Refusal("token_required", "Give an access token.", field="token")
    if not server.has_app:
        raise Refusal("token_required", "Give a token: the site has no GitHub App.", field="token")
    if not server.lends_app_to(user):
        raise PermissionDenied(
            "Only a site admin can connect a repository through the site's GitHub App. "
            "Ask one, or give a token of your own."
        )
