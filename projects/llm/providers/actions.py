"""What a site admin can do on the Models page."""

import re
import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from projects.base.outbound import url_problem
from projects.base.secrets.encryption import encrypt
from projects.llm.providers.catalog import Provider
from projects.llm.providers.coding_agents import PRESETS
from projects.llm.providers.models import Credential, CustomAgent, DefaultModel
from projects.llm.providers.selection import key_problem, parse_name
from projects.people.access import require_site_admin
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Refusal

MAX_LISTED = 20


@transaction.atomic
def set_default_model(user: User, name: str) -> None:
    """Store the default, or clear it with an empty name. Its key may be added afterwards."""
    require_site_admin(user)
    record(user, "model.default_changed", None, name or "none")
    if not name:
        DefaultModel.objects.all().delete()
        return
    provider, model = parse_name(name)
    DefaultModel.objects.update_or_create(defaults={"name": f"{provider}:{model}"})


@sensitive_variables()
@transaction.atomic
def save_credential(user: User, provider: Provider, *, key: str, base_url: str) -> None:
    """An empty key keeps the stored one, as long as the address stays the same."""
    require_site_admin(user)
    base_url = base_url.rstrip("/")
    if base_url and (problem := url_problem(base_url)):
        raise Refusal("invalid_base_url", problem, field="base_url")
    if problem := key_problem(key):
        raise Refusal("invalid_key", problem, field="key")
    if not base_url and not provider.default_url:
        raise Refusal("invalid_base_url", "Enter the server's address.", field="base_url")

    credential, _ = Credential.objects.select_for_update().get_or_create(provider=provider.id)
    if key:
        credential.encrypted_key = encrypt(key)
    elif credential.encrypted_key and base_url != credential.base_url:
        message = "Enter the key again: a stored key goes only to the address it was given for."
        raise Refusal("key_required", message, field="key")
    elif provider.hosted and not credential.read_key():
        raise Refusal("key_required", f"{provider.label} needs a key.", field="key")
    credential.base_url = base_url
    credential.save()
    record(
        user,
        "credential.saved",
        None,
        provider.id,
        host=urlsplit(base_url).hostname,
        new_key=bool(key),
    )


@transaction.atomic
def remove_credential(user: User, provider_id: str) -> None:
    require_site_admin(user)
    deleted, _ = Credential.objects.filter(provider=provider_id).delete()
    if deleted:
        record(user, "credential.removed", None, provider_id)


@transaction.atomic
def save_custom_agent(
    user: User, *, name: str, command: str, login_files: Sequence[str], variables: Sequence[str]
) -> CustomAgent:
    """Add a coding agent, or replace the one of that name."""
    require_site_admin(user)
    name = name.lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name) or name in PRESETS:
        message = f"Use up to 40 letters, digits, - and _, and none of {', '.join(PRESETS)}."
        raise Refusal("invalid_agent", message, field="name")
    _check_command(command)
    files = [PurePosixPath(each.removeprefix("~/")) for each in login_files]
    if len(files) > MAX_LISTED or any(f.is_absolute() or ".." in f.parts for f in files):
        message = f"Name up to {MAX_LISTED} files under the home folder, such as .agent/auth.json."
        raise Refusal("invalid_agent", message, field="login_files")
    if len(variables) > MAX_LISTED or not all(map(str.isidentifier, variables)):
        message = f"Name up to {MAX_LISTED} variables of the server, without their values."
        raise Refusal("invalid_agent", message, field="variables")
    fields = {"command": command, "login_files": [*map(str, files)], "variables": [*variables]}
    record(user, "coding_agent.saved", None, name, **fields)
    return CustomAgent.objects.update_or_create(name=name, defaults=fields)[0]


@transaction.atomic
def remove_custom_agent(user: User, name: str) -> None:
    require_site_admin(user)
    deleted, _ = CustomAgent.objects.filter(name=name).delete()
    if deleted:
        record(user, "coding_agent.removed", None, name)


def _check_command(command: str) -> None:
    try:
        program, *_ = shlex.split(command)
    except ValueError:
        message = "Give a program and its arguments, with every quote closed."
        raise Refusal("invalid_agent", message, field="command") from None
    if "=" in program or ("/" in program and not program.startswith("/")):
        message = "Begin with the full path of a program, or the name of one on the server's PATH."
        raise Refusal("invalid_agent", message, field="command")
