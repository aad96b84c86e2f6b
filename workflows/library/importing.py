"""Bringing a file from elsewhere into a project's workflows."""

from typing import Literal

from django.db import transaction

from projects.base.yaml.problems import Report
from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.settings.reading import inspect_settings
from workflows import flows
from workflows.language import Problem, dump
from workflows.library.actions import NO_FILE, free_id, keep_in_trash, lock_library, save_workflow
from workflows.library.entries import Entry, find_file
from workflows.library.rewriting import as_copy_of, renamed
from workflows.library.storage import check_new_id


@transaction.atomic
def import_workflow(
    user: User,
    project: Project,
    source: str | bytes,
    *,
    new_id: str = "",
    file_name: str = "",
    if_taken: Literal["number", "refuse", "replace"] = "number",
) -> tuple[Entry, tuple[Problem, ...]]:
    """Save a JSON flow or a workflow, and return it with its warnings.

    Only its own id is ever given a number, and never ``new_id``. A replaced file goes to the trash.
    """
    require_role(user, project, Role.CONTRIBUTOR)
    entry = read_source(project, source, file_name)
    if (workflow := entry.workflow) is None:
        lines = [f"{file_name or 'The file'} was not imported.", *map(str, entry.loaded.errors)]
        problems = [problem.as_json() for problem in entry.loaded.problems]
        raise Refusal("workflow_invalid", "\n".join(lines), problems=problems)
    lock_library(project)
    name = new_id if new_id and workflow.name == workflow.id else workflow.name
    new_id = new_id or ("" if if_taken == "number" else workflow.id)
    if if_taken == "replace":
        check_new_id(new_id)
    else:
        new_id = free_id(project, new_id, stem=workflow.id)
    text = renamed(entry.text, workflow, workflow_id=new_id, name=name)
    is_copy, report = new_id != workflow.id and find_file(project, workflow.id), Report()
    copy = as_copy_of(workflow, text) if is_copy else text
    if copy != text:
        message = f"This is a copy of {workflow.id}, so its triggers were left out."
        remedy = "Add them to the copy if both should fire."
        report.warn(workflow.triggers[0].origin.position, "triggers_left_out", message, remedy)
    replaced = find_file(project, new_id) if if_taken == "replace" else None
    if replaced and replaced.text != copy:
        keep_in_trash(user, project, replaced)
    digest = replaced.digest if replaced else NO_FILE
    saved = save_workflow(user, project, new_id, copy, expected_digest=digest)
    return saved, (*report.problems, *entry.loaded.warnings)


def read_source(project: Project, source: str | bytes, file_name: str) -> Entry:
    """A workflow as it is, or a flow converted. A flow's problems point into its JSON."""
    if not flows.is_flow(source):
        return Entry.from_text(source, file_name)
    loaded = flows.convert(source, inspect_settings(project).settings.checks)
    # What a conversion left out is in no other place once the file has been saved.
    notes = [
        f"# On import: {' '.join(f'{w.message} {w.remedy}'.split())}\n" for w in loaded.warnings
    ]
    text = "".join([*notes, dump(loaded.workflow)]) if loaded.workflow else ""
    return Entry(loaded.declared_id, file_name, text, loaded)
