"""Changing a project's settings and policies."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from functools import reduce
from pathlib import Path
from typing import Any

from django.db import transaction

from projects.models import Project, Role
from projects.people.access import require_role, require_site_admin
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from projects.settings.credentials import check_credential
from projects.settings.document import load, with_value
from projects.settings.models import Confirmation, Gate, HostGrant, ReviewRule
from projects.settings.parsing import parse, validate
from projects.settings.reading import inspect_settings
from projects.settings.schema import (
    DEFAULT_CHECKS,
    SETTINGS_PATH,
    Budget,
    ProjectSettings,
    SandboxPolicy,
    WebPolicy,
)
from projects.settings.signals import budget_changed
from projects.settings.storage import digest_of, require_small, write_text

Changes = dict[tuple[str, ...], object]

_BESIDE_THE_BUDGET = ("max_turns", "max_stalled_turns", "command_timeout_seconds", "fallback_model")


def save_commands(
    user: User, project: Project, setup: Sequence[str], checks: Sequence[str]
) -> None:
    """Save `setup` and the default set of checks. Other named sets stay as they are."""
    _save(user, project, {("setup",): setup, ("checks", DEFAULT_CHECKS): checks})


def save_budget(user: User, project: Project, **values: object) -> None:
    """Change any of the fields of `Budget`, and the settings that share its page."""
    limits: Changes = {(name,): values.pop(name) for name in _BESIDE_THE_BUDGET if name in values}
    _save(user, project, _section("budget", Budget, values) | limits)
    budget_changed.send(Budget, project=project)


def save_sandbox_policy(user: User, project: Project, **values: object) -> None:
    """Change any of the fields of `SandboxPolicy`. None restores a field's default."""
    _save(user, project, _section("sandbox", SandboxPolicy, values))


def save_run_records(user: User, project: Project, *, is_on: bool) -> None:
    _save(user, project, {("run_records",): is_on})


def save_web_policy(user: User, project: Project, **values: object) -> None:
    _save(user, project, _section("web", WebPolicy, values))


@transaction.atomic
def confirm_settings(user: User, project: Project, digest: str) -> None:
    """Accept the version of the file that the owner has read, which `digest` names."""
    require_role(user, project, Role.OWNER)
    if inspect_settings(project).digest != digest:
        raise Conflict(
            "settings_changed", f"{SETTINGS_PATH} has changed since you read it. Read it again."
        )
    _confirm(user, project, digest)
    record(user, "settings.confirmed", project, SETTINGS_PATH, digest=digest)
    budget_changed.send(Budget, project=project)


@transaction.atomic
def save_review_policy(user: User, project: Project, gates: Iterable[str]) -> None:
    require_role(user, project, Role.OWNER)
    chosen = set(gates)
    if unknown := chosen - set(Gate.values):
        raise Refusal(
            "unknown_gate",
            f"{min(unknown)} is not an automatic gate. Choose from {', '.join(Gate.values)}.",
        )
    project.lock()
    ReviewRule.objects.update_or_create(
        project=project, defaults={gate: gate in chosen for gate in Gate.values}
    )
    record(user, "settings.review_policy_changed", project, gates=sorted(chosen) or "none")


@transaction.atomic
def save_host_access(
    user: User,
    project: Project,
    *,
    direct: bool,
    readable_paths: Sequence[str],
    setup_credentials: Sequence[str] = (),
) -> None:
    require_site_admin(user)
    check_host_access(readable_paths, setup_credentials)
    project.lock()
    access = {
        "direct": direct,
        "readable_paths": list(readable_paths),
        "setup_credentials": list(dict.fromkeys(setup_credentials)),
    }
    HostGrant.objects.update_or_create(project=project, defaults=access)
    record(user, "settings.host_access_changed", project, **access)


def check_host_access(readable_paths: Sequence[str], setup_credentials: Sequence[str]) -> None:
    for grant in setup_credentials:
        check_credential(grant)
    for path in readable_paths:
        if not Path(path).is_absolute() or not os.path.exists(path):  # noqa: PTH110 (never raises)
            raise Refusal(
                "invalid_path",
                f"{path} is not an absolute path that exists here.",
                field="readable_paths",
            )


def _section(
    name: str, kind: type[Budget | SandboxPolicy | WebPolicy], values: dict[str, object]
) -> Changes:
    if unknown := values.keys() - {field.name for field in fields(kind)}:
        raise Refusal("unknown_setting", f"{min(unknown)} is not a {name} setting.")
    return {(name, key): value for key, value in values.items()}


@transaction.atomic
def _save(user: User, project: Project, changes: Changes) -> None:
    require_role(user, project, Role.OWNER)
    project.lock()  # One editor of the file at a time.
    before = inspect_settings(project)
    text, changed = before.text, dict[str, object]()
    for keys, given in changes.items():
        wanted = _value(validate({} if given is None else _nested(keys, given)), keys)
        if wanted == _value(before.settings, keys):
            continue
        # A command can hold a password, so the log says only that it changed.
        changed[".".join(keys)] = "changed" if keys[0] in ("setup", "checks") else wanted
        if keys[0] == "checks" and not isinstance(load(text).data.get("checks", {}), Mapping):
            keys = keys[:1]  # The short form, `checks: [...]`.
        if isinstance(wanted, tuple):
            require_small("".join(wanted))
            wanted = list(wanted)
        text = with_value(text, keys, None if given is None else wanted)
    if text == before.text:
        return
    parse(text)
    # An edit to one value is no proof that the owner has read the rest of the file.
    if before.confirmed and project.origin == Project.Origin.CLONED:
        _confirm(user, project, digest_of(text))
    record(user, "settings.changed", project, SETTINGS_PATH, **changed)
    write_text(project.folder_path, text)


def _nested(keys: tuple[str, ...], value: object) -> dict[str, object]:
    return {keys[0]: _nested(keys[1:], value) if keys[1:] else value}


def _value(settings: ProjectSettings, keys: tuple[str, ...]) -> Any:
    return settings.default_checks if keys[0] == "checks" else reduce(getattr, keys, settings)


def _confirm(user: User, project: Project, digest: str) -> None:
    Confirmation.objects.update_or_create(
        project=project, defaults={"digest": digest, "confirmed_by": user}
    )
