"""Environments in which git reaches a remote without the credentials of the server's account."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.views.decorators.debug import sensitive_variables

from projects.refusals import Refusal
from projects.repository.git.command import Git

TOKEN_USER = "x-access-token"
LENDS_CREDENTIALS = "agentweaver.serverCredentials"
"""In the configuration of each clone that we make. True if a site admin made it."""

_WITHOUT_CREDENTIALS = {
    "HOME": os.devnull,  # For .netrc.
    "GIT_ALLOW_PROTOCOL": "git:http:https",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_SSH_COMMAND": "false",  # Git LFS does not heed the list of protocols.
    "KRB5CCNAME": os.devnull,
    "KRB5_CLIENT_KTNAME": os.devnull,
    "GIT_CONFIG": "",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_SSL_CERT": "",
    "GIT_SSL_KEY": "",
    "GIT_TEMPLATE_DIR": "",
    "LC_ALL": "C",  # Callers read git's words for why it was not let in.
    "NETRC": "",
    "SSH_ASKPASS": "",
    "SSH_AUTH_SOCK": "",
}
# All that is kept of the server's configuration: the way out, whom it trusts, how it writes files.
_SHARED_SETTINGS = (
    r"^(http\.(.*\.)?(proxy.*|sslbackend|sslcainfo|sslcapath|sslverify|version|postbuffer)"
    r"|core\.(autocrlf|eol|symlinks)|filter\..*|safe\.directory)$"
)
_TOKEN_HELPER = (
    '!f() { printf "username=%s\\npassword=%s\\n" '
    '"$AGENTWEAVER_GIT_USER" "$AGENTWEAVER_GIT_TOKEN"; }; f'
)


@sensitive_variables()
def without_server_credentials(*more: tuple[str, str]) -> dict[str, str]:
    """``more`` holds git settings. They travel in the environment, where no one else sees them."""
    listing = Git(Path("/")).optional("config", "-z", "--get-regexp", _SHARED_SETTINGS) or ""
    records = (record.partition("\n") for record in listing.split("\0")[:-1])
    shared = [(key, value if has_value else "true") for key, has_value, value in records]
    pairs = [*shared, ("credential.helper", ""), *more]
    environment = {**_WITHOUT_CREDENTIALS, "GIT_CONFIG_COUNT": str(len(pairs))}
    for number, (key, value) in enumerate(pairs):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return environment


@sensitive_variables()
def with_token(url: str, token: str, *more: tuple[str, str]) -> dict[str, str]:
    """Git gives ``TOKEN`` or ``USER:TOKEN`` to the URL's host when asked, and to no other."""
    if not token.isprintable():
        raise Refusal("invalid_token", "A token is one line of text.", field="token")
    user, secret = token.split(":", 1) if ":" in token else (TOKEN_USER, token)
    scheme, place, *_ = urlsplit(url)
    helper = (f"credential.{scheme}://{place.rpartition('@')[2]}.helper", _TOKEN_HELPER)
    variables = {"AGENTWEAVER_GIT_USER": user, "AGENTWEAVER_GIT_TOKEN": secret}
    return without_server_credentials(helper, *more) | variables


def for_checking_out(git_directory: Path) -> dict[str, str]:
    """Git LFS downloads what a checkout lacks, from wherever the repository's content says."""
    git = Git(git_directory, environment={"GIT_DIR": str(git_directory)})
    lends = git.optional("config", "--type=bool", LENDS_CREDENTIALS)
    if lends is None:  # It was adopted, is blank, or was cloned before this was noted.
        is_ours = git_directory.is_relative_to(Path(settings.AGENTWEAVER_HOME).resolve())
        lends = "false" if is_ours and git.optional("config", "remote.origin.url") else "true"
    if lends == "true":
        return {}
    return without_server_credentials()
