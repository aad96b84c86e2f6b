"""Every write to a project's workflows: its files, its default and its allowed set."""

from itertools import count

from django.db import transaction

from projects.access import require_role
from projects.accounts.models import User
from projects.audit.recording import record
from projects.models import Project, Role
from projects.refusals import Conflict, Refusal, Unprocessable
from workflows import storage
from workflows.language import Loaded, load
from workflows.library import Entry, find_file, find_workflow, list_workflows
from workflows.rewriting import renamed

NO_FILE = ""
"""The digest to expect of a workflow that has no file yet."""


@transaction.atomic
def save_workflow(
    user: User, project: Project, workflow_id: str, text: str, *, expected_digest: str | None = None
) -> Entry:
    """Write exactly this text to the workflow's file, or to a new one.

    With ``expected_digest``, refuse unless the file is still the one that the caller read.
    """
    require_role(user, project, Role.CONTRIBUTOR)
    _require_valid(load(text), workflow_id)
    _lock(project)
    existing = find_file(project, workflow_id)
    _require_unchanged(workflow_id, existing, expected_digest)
    source = existing.source if existing else storage.free_source(project, workflow_id)
    allowed = project.allowed_workflow_ids
    if allowed is not None and workflow_id not in allowed:
        project.allowed_workflow_ids = [*allowed, workflow_id]
        project.save(update_fields=["allowed_workflow_ids", "updated_at"])
    record(user, "workflow.saved", project, workflow_id, file=source)
    storage.write(project, source, text.encode())
    return Entry.from_text(text.encode(), source)


@transaction.atomic
def duplicate_workflow(
    user: User, project: Project, workflow_id: str, *, new_id: str = "", name: str = ""
) -> Entry:
    """Copy a workflow, with its comments, into a file of the project's own."""
    require_role(user, project, Role.CONTRIBUTOR)
    _lock(project)
    original = find_workflow(project, workflow_id)
    workflow = original.valid_workflow()
    taken = {entry.id for entry in list_workflows(project)}
    copies = (f"{workflow.id}-copy{f'-{n}' if n > 1 else ''}" for n in count(1))
    new_id = new_id or next(each for each in copies if each not in taken)
    storage.check_new_id(new_id)
    if new_id in taken:
        message = f"This project already has a workflow with the id {new_id}."
        raise Conflict("workflow_exists", message, field="id")
    name = name or f"{workflow.name} (copy)"
    text = renamed(original.text, workflow, workflow_id=new_id, name=name)
    return save_workflow(user, project, new_id, text, expected_digest=NO_FILE)


@transaction.atomic
def delete_workflow(
    user: User, project: Project, entry: Entry, *, expected_digest: str | None = None
) -> None:
    """Delete the entry's file. A built-in that it overrode applies again."""
    require_role(user, project, Role.CONTRIBUTOR)
    if entry.is_built_in:
        raise Conflict("workflow_built_in", f"{entry.id} is built in, so it cannot be deleted.")
    _lock(project)
    entries = list_workflows(project)
    current = next((each for each in entries if each.source == entry.source), None)
    _require_unchanged(entry.id, current, expected_digest)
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


def _lock(project: Project) -> None:
    """One writer of the folder at a time, who sees what the one before has left."""
    locked = Project.objects.select_for_update().get(pk=project.pk)
    project.default_workflow_id = locked.default_workflow_id
    project.allowed_workflow_ids = locked.allowed_workflow_ids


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
