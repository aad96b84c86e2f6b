"""Bringing a file from elsewhere into a project's workflows."""

from django.db import transaction

from projects.access import require_role
from projects.accounts.models import User
from projects.models import Project, Role
from projects.policies.reading import inspect_settings
from projects.refusals import Refusal
from workflows import flows
from workflows.actions import NO_FILE, free_id, lock_library, save_workflow
from workflows.language import Problem, dump, load
from workflows.library import Entry
from workflows.rewriting import renamed


@transaction.atomic
def import_workflow(
    user: User, project: Project, source: str | bytes, *, new_id: str = "", file_name: str = ""
) -> tuple[Entry, tuple[Problem, ...]]:
    """Save a JSON flow or a workflow under a free id, and return it with its warnings."""
    require_role(user, project, Role.CONTRIBUTOR)
    is_flow = flows.is_flow(source)
    loaded = (
        flows.convert(source, inspect_settings(project).settings.checks)
        if is_flow
        else load(source)
    )
    if loaded.workflow is None:
        lines = [f"{file_name or 'The file'} was not imported.", *map(str, loaded.errors)]
        problems = [problem.as_json() for problem in loaded.problems]
        raise Refusal("workflow_invalid", "\n".join(lines), problems=problems)
    lock_library(project)
    workflow = loaded.workflow
    text = dump(workflow) if is_flow else Entry.from_text(source, file_name).text
    new_id = free_id(project, new_id, stem=workflow.id)
    text = renamed(text, workflow, workflow_id=new_id, name=workflow.name)
    return save_workflow(user, project, new_id, text, expected_digest=NO_FILE), loaded.warnings
