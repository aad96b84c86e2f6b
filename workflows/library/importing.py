"""Bringing a file from elsewhere into a project's workflows."""

from dataclasses import replace
from typing import Literal

from django.db import transaction

from projects.base.yaml.problems import Report
from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.settings.reading import inspect_settings
from workflows import flows
from workflows.language import Loaded, Problem, Workflow, dump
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
    text = _with_notes(loaded.workflow, loaded) if loaded.workflow else ""
    return Entry(loaded.declared_id, file_name, text, loaded)


def text_to_mend(project: Project, source: bytes, *, new_id: str = "") -> str:
    """A refused flow's YAML, under a free id, if the editor can mend all that is wrong with it."""
    loaded = read_source(project, source, "").loaded
    if not (loaded.errors and loaded.sketch and flows.is_flow(source)):
        return ""
    new_id = free_id(project, new_id, stem=loaded.sketch.id)
    return _with_notes(replace(loaded.sketch, id=new_id), loaded)


def _with_notes(workflow: Workflow, loaded: Loaded) -> str:
    """What a conversion left out is in no other place once the file has been saved."""
    notes = (" ".join(f"{each.message} {each.remedy}".split()) for each in loaded.warnings)
    return "".join([*(f"# On import: {note}\n" for note in notes), dump(workflow)])
