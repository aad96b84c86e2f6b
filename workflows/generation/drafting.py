"""The job that drafts a workflow. It writes no file: its result opens in the editor."""

from typing import Any

import re2
from pydantic import BaseModel, Field

from projects.jobs.actions import start_job
from projects.jobs.asking import ask
from projects.jobs.models import Job
from projects.jobs.worker import Attempt, JobKind
from projects.llm.prompts import render_prompt
from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Refusal
from workflows.api import representation
from workflows.generation.judging import Judgement, judge
from workflows.language import describe_grammar, load
from workflows.language.tools import tool_catalog
from workflows.library.entries import Entry, find_workflow, finder_in, linked, list_workflows
from workflows.library.requirements import Staff

MAX_DESCRIPTION_LENGTH = 8000

_GITHUB_REPOSITORY = re2.compile(r"github\.com[/:]([\w-]+/[\w.-]*\w)")


class Draft(BaseModel):
    yaml: str = Field(description="The whole workflow file, with no Markdown fence around it.")


def start_generation(
    user: User,
    project: Project,
    description: str,
    *,
    base_workflow_id: str = "",
    base_yaml: str = "",
    content_only: bool = False,
    idempotency_key: str = "",
) -> Job:
    """With a base, revise it. ``base_yaml`` stands for unsaved edits of ``base_workflow_id``."""
    require_role(user, project, Role.CONTRIBUTOR)
    description = description.replace("\r\n", "\n").strip()
    if not 0 < len(description) <= MAX_DESCRIPTION_LENGTH:
        message = f"Describe the workflow in 1 to {MAX_DESCRIPTION_LENGTH:,} characters."
        raise Refusal("invalid_description", message, field="description")
    request = {
        "description": description,
        "base_workflow_id": base_workflow_id,
        "base_yaml": base_yaml,
        "content_only": content_only,
    }
    _base(project, request)  # A base that cannot run is refused before any model is asked.
    return start_job(user, KIND, request, project=project, idempotency_key=idempotency_key)


def _base(project: Project, request: dict[str, Any]) -> Entry | None:
    if request["base_yaml"]:
        entry = linked(project, Entry.from_text(request["base_yaml"], "base_yaml"))
        entry.valid_workflow()
        return entry
    workflow_id = request["base_workflow_id"]
    return find_workflow(project, workflow_id) if workflow_id else None


def _generate(attempt: Attempt) -> dict[str, Any]:
    project, request = attempt.job.project, attempt.job.input
    assert project is not None
    description, content_only = request["description"], request["content_only"]
    base = _base(project, request)
    squad = list(project.members.assignable())
    kept_id = base.id if base and not base.is_built_in else ""
    others = [entry for entry in list_workflows(project) if entry.id != kept_id]
    taken, find = [entry.id for entry in others], finder_in(project)

    def settled(draft: Draft) -> Judgement:
        before = base.workflow if base else None
        return judge(draft.yaml, description, content_only=content_only, base=before, find=find)

    def problems(draft: Draft) -> list[str]:
        judgement = settled(draft)
        if (workflow := load(judgement.text).workflow) is None:
            return judgement.problems
        found = list(judgement.problems)
        if kept_id and workflow.id != kept_id:
            found.append(f"Keep the id {kept_id}.")
        elif workflow.id in taken:
            found.append(f"The id {workflow.id} is taken. Choose another.")
        staff = Staff.of(project)
        inherited = staff.missing_roles(base.valid_workflow()) if base else []
        lacking = (role for role in staff.missing_roles(workflow) if role not in inherited)
        return found + [f"The squad has no {role}. Use one of its roles." for role in lacking]

    prompt = render_prompt(
        "workflow",
        description=description,
        content_only=content_only,
        grammar=describe_grammar(),
        tools=tool_catalog().tools.values(),
        squad=squad,
        base=base,
        kept_id=kept_id,
        taken=taken,
        callable=[entry.workflow for entry in others if entry.workflow],
        repository=_target_repository(project, description),
    )
    answer = ask(attempt, Draft, prompt, check=problems, agent_name="Workflow generation")
    entry = Entry.from_text(settled(answer.value).text, "draft")
    return {
        "yaml": entry.text,
        "workflow_id": entry.id,
        "was_corrected": answer.was_corrected,
        "mode": "edit" if base else "create",
        "base_digest": base.digest if base else "",
        "graph": representation.graph(entry.valid_workflow()),
    }


def _target_repository(project: Project, description: str) -> str:
    """The one that the description links to, or else the one that the project came from."""
    if linked := _GITHUB_REPOSITORY.search(description):
        return str(linked[1]).removesuffix(".git")
    return project.source_repository


KIND = JobKind("workflow_generation", _generate)
