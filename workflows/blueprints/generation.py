"""Drafting a blueprint from a description. The draft is saved only once a person has read it."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from projects.jobs.actions import start_job
from projects.jobs.asking import ask
from projects.jobs.models import Job
from projects.jobs.worker import Attempt, JobKind
from projects.llm.prompts import render_prompt
from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.squads.catalog import castable_roles
from workflows.blueprints import exchange
from workflows.blueprints.checking import InvalidBlueprint
from workflows.library.entries import built_in_workflows
from workflows.library.requirements import Staff

MAX_DESCRIPTION_LENGTH = 4000


class Draft(BaseModel):
    """It has no field that could loosen a policy, whatever the description asks for."""

    name: str
    description: str
    roster: list[str] = Field(description="Role ids, from the catalog or from bespoke_roles.")
    bespoke_roles: list[exchange.BespokeRole] = []
    workflows: list[str] = Field(description="Workflow ids. The first is the default.")
    sandbox_profile: Literal["default", "restricted"]


def start_generation(user: User, description: str, *, idempotency_key: str = "") -> Job:
    description = description.replace("\r\n", "\n").strip()
    if not 0 < len(description) <= MAX_DESCRIPTION_LENGTH:
        message = f"Describe the team's work in 1 to {MAX_DESCRIPTION_LENGTH:,} characters."
        raise Refusal("invalid_description", message, field="description")
    return start_job(user, KIND, {"description": description}, idempotency_key=idempotency_key)


def _generate(attempt: Attempt) -> dict[str, Any]:
    workflows = [entry.valid_workflow() for entry in built_in_workflows()]
    prompt = render_prompt(
        "blueprint",
        description=attempt.job.input["description"],
        roles=castable_roles().values(),
        workflows=[
            (workflow, Staff(role_ids=[]).missing_roles(workflow)) for workflow in workflows
        ],
    )
    answer = ask(attempt, Draft, prompt, check=_problems, agent_name="Blueprint generation")
    definition = exchange.read(answer.value.model_dump()).definition
    return {"blueprint": exchange.export(definition), "was_corrected": answer.was_corrected}


def _problems(draft: Draft) -> list[str]:
    """A warning counts too: a draft whose roster cannot staff its workflows is no use."""
    try:
        return exchange.read(draft.model_dump()).warnings
    except InvalidBlueprint as invalid:
        return invalid.errors


KIND = JobKind("blueprint_generation", _generate)
