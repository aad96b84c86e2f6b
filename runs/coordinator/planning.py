"""Dividing work into subtasks. The model proposes, and code checks the proposal."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from textwrap import shorten
from typing import Self

from pydantic import BaseModel, Field, ValidationInfo, model_validator

from projects.squads.binding import default_member, find_on_call
from projects.squads.models import Member
from runs.agents.briefs.brief import Output
from runs.coordinator.consulting import consult
from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.engine.exits import StepFailed
from runs.models import WorkPlan
from workflows.language import Node

MAX_SUBTASKS = 16
_HEADING = re.compile(r"[#*_\s]*(deliverables|outputs)[*_\s]*:?[*_#\s]*", re.IGNORECASE)
_ITEM = re.compile(r"(\s*)(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(\S.*)")


class Part(BaseModel):
    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")
    title: str = Field(min_length=1, max_length=120)
    scope: str = Field(min_length=1, max_length=8000)
    agent: str = Field(description="A member's name.")
    depends_on: list[str] = []
    deliverable: int | None = Field(None, description="Only if asked for.")


@dataclass(frozen=True)
class Constraints:
    agents: Sequence[str]
    deliverables: Sequence[str] = ()
    earlier_subtasks: Sequence[str] = ()


class Division(BaseModel):
    produces_code: bool = Field(description="Whether it changes what software does, or its build.")
    subtasks: list[Part] = Field(min_length=1, max_length=MAX_SUBTASKS)
    reason: str = Field(default="", description="Why it is divided, if it is.")


class Plan(Output, Division):
    """Submit the work plan."""

    tool_name = "submit_plan"

    @model_validator(mode="after")
    def _is_sound(self, info: ValidationInfo) -> Self:
        if info.context:
            check_parts(self.subtasks, info.context)
        return self


def check_parts(parts: list[Part], constraints: Constraints) -> None:
    """Raise every fault at once, and spell the agents' names as the squad does."""
    ids = [part.id for part in parts]
    names = {name.casefold(): name for name in constraints.agents}
    faults = [f"the id {key} is used twice" for key in sorted(set(ids)) if ids.count(key) > 1]
    for part in parts:
        part.agent = names.get(part.agent.strip().casefold(), part.agent)
        part.depends_on = list(dict.fromkeys(part.depends_on))
        if part.agent not in constraints.agents:
            faults.append(f"{part.agent} is not one of {', '.join(constraints.agents)}")
        unknown = (key for key in part.depends_on if key not in ids)
        faults += [f"{part.id} depends on {key}, which does not exist" for key in unknown]
    try:
        TopologicalSorter({part.id: part.depends_on for part in parts}).prepare()
    except CycleError as cycle:
        faults.append(f"these depend on each other: {' -> '.join(cycle.args[1])}")
    covered = {part.deliverable for part in parts}
    for number, name in enumerate(constraints.deliverables, 1):
        if number not in covered:
            faults.append(f'deliverable {number}, "{name}", has no subtask of its own')
    if faults:
        raise ValueError("; ".join(faults))


def eligible(squad: list[Member], node: Node) -> list[Member]:
    """Who may take a part of the node's work: the agent that it names, or all with its role."""
    agent, role = node.agent.strip().casefold(), node.role_id.strip().casefold()
    return (
        [member for member in squad if member.name.casefold() == agent]
        or [member for member in squad if role and member.role_id.casefold() == role]
        or [member for member in squad if agent and member.role_id.casefold() == agent]
        or _on_call(squad, node)
        or squad
    )


def _on_call(squad: list[Member], node: Node) -> list[Member]:
    found = squad and find_on_call(squad[0].project, agent=node.agent, role=node.role_id)
    return [found] if found else []


@contextmanager
def failing_as(code: str) -> Iterator[None]:
    """With no sound plan from the model, there is none at all."""
    try:
        yield
    except StepFailed as failure:
        if not failure.code.startswith(("model_", "turn_limit")):
            raise
        raise StepFailed(code, f"No plan was saved. {failure.message}") from failure


def decompose(context: StepContext) -> Plan:
    """Plan a composed stage."""
    if "plan" not in context.journal:
        default_member(context.project)  # Refuses a squad with nobody in it.
        stage, code = context.node.prompt, "composed_decomposition_failed"
        squad = eligible(list(context.project.members.assignable()), context.node)
        named = checked_deliverables(stage, code)
        constraints = Constraints([member.name for member in squad], named)
        with failing_as(code):
            plan = consult(
                context, "plan", Plan, constraints, squad=squad, deliverables=named, stage=stage
            )
        context.journal.save("plan", scrub(plan.model_dump()))
    return Plan.model_validate(context.journal["plan"])


def undivided(parts: list[Part]) -> Part:
    """All of them as one part, for the agent of the first."""
    scope = "\n\n".join(f"{part.title}: {part.scope}" for part in parts)
    title = shorten("; ".join(part.title for part in parts), 120, placeholder="…")
    return parts[0].model_copy(update={"title": title, "scope": scope, "depends_on": []})


def save_plan(
    context: StepContext, node: Node, kind: WorkPlan.Kind, reason: str, parts: list[Part]
) -> WorkPlan:
    """The caller holds the run's row."""
    plan = context.run.plans.create(node_id=node.id, kind=kind, reason=scrub(reason))
    for ordinal, part in enumerate(parts):
        plan.subtasks.create(
            ordinal=ordinal,
            key=part.id,
            title=" ".join(scrub(part.title).split()),
            scope=scrub(part.scope),
            agent_name=part.agent,
            depends_on=part.depends_on,
        )
    context.emit(
        "coordinator.work_plan", workPlanId=plan.pk, reason=reason, subtaskCount=len(parts)
    )
    return plan


def checked_deliverables(goal: str, failure_code: str) -> list[str]:
    if len(named := deliverables(goal)) > MAX_SUBTASKS:
        raise StepFailed(failure_code, f"A plan can have {MAX_SUBTASKS} deliverables at most.")
    return named


def deliverables(goal: str) -> list[str]:
    """The top-level items of each list under a Deliverables or Outputs heading.

    Each must get a subtask of its own.
    """
    items: list[str] = []
    is_listing, margin = False, None
    for line in goal.removeprefix("\ufeff").expandtabs(4).splitlines():
        if len(line) < 80 and _HEADING.fullmatch(line):
            is_listing, margin = True, None
        elif is_listing and (item := _ITEM.fullmatch(line)):
            margin = len(item[1]) if margin is None else margin
            if len(item[1]) <= margin:
                items.append(item[2].strip())
        elif line.strip() and not (margin is not None and line[0].isspace()):
            is_listing = False
    return list(dict.fromkeys(items))
