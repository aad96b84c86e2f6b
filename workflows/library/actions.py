"""Every write to a project's workflows: its files, its default and its allowed set."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from django.db import transaction
from django.utils.text import slugify

from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal, Unprocessable
from workflows.language import MAX_DOCUMENT_BYTES, Loaded, load
from workflows.language.calls import with_own_faults
from workflows.library import storage
from workflows.library.entries import (
    Entry,
    find_file,
    find_workflow,
    finder_in,
    is_allowed,
    list_with_templates,
    list_workflows,
)
from workflows.library.instances import instance_text
from workflows.library.rewriting import as_copy_of, renamed, rewritten, with_gate_kinds

MAX_DELETED = 100
NO_FILE = ""
"""The digest to expect of a workflow that has no file yet."""


@transaction.atomic
def save_workflow(
    user: User, project: Project, workflow_id: str, text: str, *, expected_digest: str | None = None
) -> Entry:
    """Write this text to the workflow's file, or to a new one. Only gate kinds may be added.

    With ``expected_digest``, refuse unless the file is still the one that the caller read.
    """
    require_role(user, project, Role.CONTRIBUTOR)
    _require_valid(with_own_faults(load(text), finder_in(project)), workflow_id)
    text = with_gate_kinds(text)
    lock_library(project)
    existing = find_file(project, workflow_id)
    _require_unchanged(workflow_id, existing, expected_digest)
    source = existing.source if existing else storage.free_source(project, workflow_id)
    allow(project, workflow_id)
    record(user, "workflow.saved", project, workflow_id, file=source)
    # Only a change turns a file in UTF-16 into UTF-8.
    is_same = existing and existing.workflow and existing.file_text == text
    content = existing.content if existing and is_same else text.encode()
    storage.write(project, source, content)
    return Entry.from_text(content, source)


@transaction.atomic
def duplicate_workflow(
    user: User, project: Project, workflow_id: str, *, new_id: str = "", name: str = ""
) -> Entry:
    """Copy a workflow, with its comments but not its triggers, into a file of the project's own."""
    require_role(user, project, Role.CONTRIBUTOR)
    lock_library(project)
    original = find_workflow(project, workflow_id)
    workflow = original.valid_workflow()
    new_id = free_id(project, new_id, stem=f"{workflow.id}-copy")
    name = name or f"{workflow.name} (copy)"
    text = as_copy_of(workflow, renamed(original.text, workflow, workflow_id=new_id, name=name))
    return save_workflow(user, project, new_id, text, expected_digest=NO_FILE)


@transaction.atomic
def instantiate_template(
    user: User,
    project: Project,
    template_id: str,
    *,
    new_id: str = "",
    name: str = "",
    inputs: Mapping[str, object] | None = None,
) -> Entry:
    """Make a workflow of the project's own from a template. Later edits of that do not reach it."""
    require_role(user, project, Role.CONTRIBUTOR)
    lock_library(project)
    new_id = free_id(project, new_id, stem=stem_of(name or template_id))
    text = instance_text(project, template_id, new_id=new_id, name=name, inputs=inputs or {})
    return save_workflow(user, project, new_id, text, expected_digest=NO_FILE)


@transaction.atomic
def set_active(user: User, project: Project, workflow_id: str, *, active: bool) -> None:
    """Write or remove ``active: false``. Runs under way go on."""
    require_role(user, project, Role.CONTRIBUTOR)
    lock_library(project)
    entry = find_workflow(project, workflow_id)
    if entry.is_built_in:
        raise Conflict("workflow_built_in", f"{entry.id} is built in, so it is always active.")
    intended = replace(entry.valid_workflow(), active=active)
    text = rewritten(entry.text, {("active",): None if active else False}, intended)
    record(user, "workflow.activated" if active else "workflow.deactivated", project, entry.id)
    storage.write(project, entry.source, text.encode())


@transaction.atomic
def delete_workflow(
    user: User, project: Project, entry: Entry, *, expected_digest: str | None = None
) -> None:
    """Move the entry's file to the trash. A built-in that it overrode applies again."""
    require_role(user, project, Role.CONTRIBUTOR)
    if entry.is_built_in:
        raise Conflict("workflow_built_in", f"{entry.id} is built in, so it cannot be deleted.")
    lock_library(project)
    entries = list_workflows(project)
    current = next((each for each in entries if each.source == entry.source), None)
    _require_unchanged(entry.id, current, expected_digest)
    if current:
        keep_in_trash(user, project, current)
    is_last = sum(each.id == entry.id for each in entries) == 1 and not entry.overrides_built_in
    if is_last:
        if project.default_workflow_id == entry.id:
            set_default_workflow(user, project, "")
        if allowed := project.allowed_workflow_ids:
            project.allowed_workflow_ids = [each for each in allowed if each != entry.id]
            project.save(update_fields=["allowed_workflow_ids", "updated_at"])
    record(user, "workflow.deleted", project, entry.id, file=entry.source)
    storage.remove(project, entry.source)


@transaction.atomic
def set_default_workflow(user: User, project: Project, workflow_id: str) -> None:
    """An empty id clears the choice, so that the built-in `default` applies."""
    require_role(user, project, Role.OWNER)
    project.default_workflow_id = workflow_id and find_workflow(project, workflow_id).id
    project.save(update_fields=["default_workflow_id", "updated_at"])
    record(user, "workflow.default_changed", project, project.default_workflow_id or "default")


def stem_of(name: str) -> str:
    return slugify(name)[:80].strip("-_") or "workflow"


def free_id(project: Project, wanted: str, *, stem: str) -> str:
    """The wanted id if it is free or, with none wanted, the first free one like ``stem``."""
    taken = {entry.id for entry in list_with_templates(project)}
    numbered = (f"{stem}{f'-{n}' if n > 1 else ''}" for n in count(1))
    new_id = wanted or next(each for each in numbered if each not in taken)
    storage.check_new_id(new_id)
    if new_id in {entry.id for entry in list_workflows(project)}:
        message = f"This project already has a workflow with the id {new_id}."
        raise Conflict("workflow_exists", message, field="id")
    return new_id


def allow(project: Project, workflow_id: str) -> None:
    allowed = project.allowed_workflow_ids
    if allowed is not None and workflow_id not in allowed:
        project.allowed_workflow_ids = [*allowed, workflow_id]
        project.save(update_fields=["allowed_workflow_ids", "updated_at"])


def lock_library(project: Project) -> None:
    """One writer of the folder at a time, who sees what the one before has left."""
    locked = project.lock()
    project.default_workflow_id = locked.default_workflow_id
    project.allowed_workflow_ids = locked.allowed_workflow_ids


def keep_in_trash(user: User, project: Project, entry: Entry) -> None:
    if len(entry.content) > MAX_DOCUMENT_BYTES:
        message = f"{entry.source} is too large for the trash. Delete it in the repository."
        raise Conflict("workflow_too_large", message)
    if not entry.content:  # An empty file, or a link that leads nowhere we may read.
        return
    project.deleted_workflows.create(
        workflow_id=entry.id,
        name=entry.workflow.name if entry.workflow else entry.id,
        source=entry.source,
        content=entry.content,
        was_allowed=is_allowed(project, entry.id),
        deleted_by=user,
    )
    surplus = project.deleted_workflows.values_list("pk", flat=True)[MAX_DELETED:]
    project.deleted_workflows.filter(pk__in=list(surplus)).delete()


def _require_unchanged(workflow_id: str, file: Entry | None, expected_digest: str | None) -> None:
    digest = file.digest if file else NO_FILE
    if expected_digest not in (None, digest):
        message = f"The file of {workflow_id} has changed since you read it, and was left as it is."
        raise Conflict("workflow_changed", message, digest=digest)


def _require_valid(loaded: Loaded, workflow_id: str) -> None:
    errors = loaded.errors
    message = "\n".join(["The workflow was not saved.", *map(str, errors)])
    details: dict[str, object] = {
        "line": errors[0].line if errors else None,
        "warnings": [str(warning) for warning in loaded.warnings],
        "problems": [problem.as_json() for problem in loaded.problems],
    }
    if issues := [error.transition for error in errors if error.transition]:
        raise Unprocessable(
            "workflow_not_bindable",
            message,
            validation_errors=[str(error) for error in errors],
            transition_issues=[
                {"from": i.source, "to": i.target, "when": i.when, "alternatives": i.alternatives}
                for i in issues
            ],
            **details,
        )
    if loaded.workflow is None:
        raise Refusal("workflow_invalid", message, **details)
    if loaded.workflow.id != workflow_id:
        message = f"The YAML has the id {loaded.workflow.id!r}, and not {workflow_id!r}."
        details["line"] = loaded.workflow.origin.of("id").line
        raise Refusal("workflow_id_mismatch", message, **details)
