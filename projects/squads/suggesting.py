"""The job that asks the model which roles a goal or a repository needs."""

from collections.abc import Iterator
from functools import partial

from pydantic import BaseModel, Field

from projects.jobs.asking import ask
from projects.jobs.worker import Attempt
from projects.prompts import render_prompt
from projects.refusals import Refusal
from projects.squads import catalog
from projects.squads.definitions import RoleDefinition
from projects.squads.models import Proposal, Tier
from projects.squads.survey import survey

MAX_SUGGESTED = 12


class SuggestedRole(BaseModel):
    id: str = Field(description="A catalog role's id, or a new id in kebab-case.")
    title: str = Field("", description="For a new role only.")
    charter: str = Field("", description="For a new role only: Markdown, written to its holder.")
    tier: Tier = Field(Tier.STANDARD, description="For a new role only.")

    def definition(self) -> RoleDefinition:
        if self.id.strip().lower() in catalog.castable_roles() or not self.charter:
            return RoleDefinition.from_catalog(self.id)
        return RoleDefinition(self.id, self.title, "", self.charter, self.tier.value).checked()


class Suggestion(BaseModel):
    rationale: str = Field(min_length=1, max_length=4000, description="Why each role is needed.")
    roles: list[SuggestedRole] = Field(min_length=1, max_length=MAX_SUGGESTED)


def _problems(team_size: int | None, suggestion: Suggestion) -> Iterator[str]:
    seen = set()
    for suggested in suggestion.roles:
        try:
            role = suggested.definition()
        except Refusal as refusal:
            yield refusal.message
            continue
        if role.id in seen:
            yield f"The role {role.id} is listed twice."
        seen.add(role.id)
    if team_size and len(suggestion.roles) != team_size:
        yield f"The team must have exactly {team_size} roles, not {len(suggestion.roles)}."


def suggest(attempt: Attempt) -> Suggestion:
    project, wish = attempt.job.project, attempt.job.input
    assert project is not None
    prompt = render_prompt(
        "casting",
        goal=wish["goal"],
        team_size=wish["team_size"],
        roles=catalog.castable_roles().values(),
        survey=survey(project) if wish["mode"] == Proposal.Mode.ANALYSIS else {},
    )
    return ask(attempt, Suggestion, prompt, check=partial(_problems, wish["team_size"])).value
