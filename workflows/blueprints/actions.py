"""Every write to the catalog of blueprints. Using one on a project is in ``instantiation``."""

import secrets
from dataclasses import replace

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils.text import slugify

from projects.people.access import require_full_scope
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict
from workflows.blueprints.catalog import Blueprint, get_blueprint
from workflows.blueprints.checking import MAX_NAME_LENGTH, require_valid
from workflows.blueprints.definition import STORED, Definition
from workflows.blueprints.models import SavedBlueprint

MAX_BLUEPRINTS_PER_PERSON = 200


@transaction.atomic
def create_blueprint(user: User, definition: Definition) -> Blueprint:
    require_full_scope(user)
    require_valid(definition)
    if SavedBlueprint.objects.filter(owner=user).count() >= MAX_BLUEPRINTS_PER_PERSON:
        message = f"You can keep {MAX_BLUEPRINTS_PER_PERSON} blueprints. Delete one first."
        raise Conflict("too_many_blueprints", message)
    # The random part keeps ids apart without telling anyone which private ones exist.
    parts = ["blueprint", slugify(definition.name)[:60], secrets.token_hex(4)]
    saved = SavedBlueprint.objects.create(id="-".join(filter(None, parts)), owner=user)
    return _add_version(user, saved, definition)


def fork_blueprint(user: User, blueprint: Blueprint) -> Blueprint:
    suffix = " (fork)"
    name = blueprint.definition.name[: MAX_NAME_LENGTH - len(suffix)] + suffix
    return create_blueprint(user, replace(blueprint.definition, name=name))


@transaction.atomic
def edit_blueprint(
    user: User, blueprint: Blueprint, definition: Definition, *, base_version: int
) -> Blueprint:
    """Add a version, if ``base_version`` is still the latest and something differs from it."""
    saved = SavedBlueprint.objects.select_for_update().get(pk=editable(user, blueprint).pk)
    require_valid(definition)
    latest = get_blueprint(user, saved.pk)
    if definition == latest.definition:
        return latest
    if base_version != (number := saved.latest_number):
        message = f"Version {number} was saved while you were editing, so this edit was not."
        raise Conflict("blueprint_changed", message, version=number)
    saved.latest_number += 1
    saved.save(update_fields=["latest_number"])
    return _add_version(user, saved, definition)


@transaction.atomic
def share_blueprint(user: User, blueprint: Blueprint, *, is_shared: bool) -> None:
    saved = editable(user, blueprint)
    saved.is_shared = is_shared
    saved.save(update_fields=["is_shared"])
    record(user, "blueprint.sharing_changed", None, saved.pk, shared=is_shared)


@transaction.atomic
def delete_blueprint(user: User, blueprint: Blueprint) -> None:
    """Projects that were made from it keep their squad, files and policies."""
    editable(user, blueprint).delete()
    record(user, "blueprint.deleted", None, blueprint.id)


def editable(user: User, blueprint: Blueprint) -> SavedBlueprint:
    require_full_scope(user)
    if blueprint.saved is None:
        raise Conflict("blueprint_built_in", "A built-in blueprint is read-only. Fork it.")
    if not blueprint.is_editable_by(user):
        raise PermissionDenied("Only its owner can change this blueprint. You can fork it.")
    return blueprint.saved


def _add_version(user: User, saved: SavedBlueprint, definition: Definition) -> Blueprint:
    content = STORED.dump_python(definition, mode="json")
    version = saved.versions.create(number=saved.latest_number, content=content, author=user)
    return Blueprint.of(version)
