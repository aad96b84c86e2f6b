"""Who reviews a change: never someone who wrote it."""

from collections.abc import Collection
from itertools import takewhile

from django.db.models import Q

from projects.models import Project
from projects.squads.binding import default_member, find_member, find_on_call, temporary_member
from projects.squads.catalog import castable_roles
from projects.squads.models import Member
from runs.agents.assignment import member_for
from runs.engine.context import StepContext
from runs.engine.routing.reviewers import is_reviewer
from runs.models import Run, Step, Subtask, WorkPlan
from workflows.language import Node

# Those who may stand in for an author, the most fitting first.
REVIEWING_ROLES = ("qa-engineer", "lead-architect", "editor", "security-engineer")


def agent_for(context: StepContext, node: Node) -> Member:
    """Who takes a prompt node. A child's agent was chosen so by its parent."""
    is_open = is_reviewer(node) and not context.run.parent_id
    return reviewer_for(context, node) if is_open else member_for(context.run, node)


def reviewer_for(context: StepContext, node: Node) -> Member:
    """The member whom the node asks for, or if that is an author, the most fitting other."""
    run, project = context.run, context.project
    asked = find_member(project, agent=node.agent, role=node.role_id)
    asked = asked or find_on_call(project, agent=node.agent, role=node.role_id)
    if asked is None and node.type != "check" and (node.agent or node.role_id):
        asked = member_for(run, node)  # A temporary one, or else a refusal.
    authors = authors_of(run, besides=node.id)
    if (first := asked or default_member(project)).name not in authors:
        return first
    reviews = filter(is_reviewer, context.workflow.nodes)
    named = {name for each in reviews for name in (each.agent, each.role_id)}
    chosen = someone_else(project, authors, asked.role_id if asked else "", busy=named)
    if asked:
        text = f"{asked.name} worked on this change, so {chosen.name} reviews it."
        context.announce("workflow.note", f"reviewer:{node.id}", text=text)
    return chosen


def someone_else(
    project: Project, authors: Collection[str], role_id: str = "", *, busy: Collection[str] = ()
) -> Member:
    """A member in that role, or else a temporary one. Failing that, the same for any reviewer's.

    Members whose name or role is in ``busy`` have a review of their own, and come after the others.
    """
    members, catalog = list(project.members.assignable()), castable_roles()
    candidates: list[Member] = []
    for wanted in ((role_id,), REVIEWING_ROLES):
        fitting = [each for role in wanted for each in members if each.role_id == role]
        candidates += sorted(fitting, key=lambda each: each.name in busy or each.role_id in busy)
        candidates += [
            temporary_member(project, catalog[role]) for role in wanted if role in catalog
        ]
    return next((each for each in candidates if each.name not in authors), candidates[-1])


def authors_of(run: Run, *, besides: str = "") -> set[str]:
    """Who wrote the run's change, or with no file written, who did its work.

    The steps at the node ``besides`` do not count: a reviewer may mend a slip and look again.
    """
    continued = takewhile(lambda earlier: earlier.has_unlanded_changes, run.earlier_runs())
    runs = {run.pk, *(earlier.pk for earlier in continued)}
    steps = Step.objects.filter(Q(run__in=runs) | Q(run__parent__in=runs), kind__in=Step.AUTHORING)
    steps = steps.exclude(node_id=besides).exclude(agent_name="")
    # The parts that a fork was given were done by children of its source.
    parts = Subtask.objects.filter(
        plan__run__in=runs, plan__status=WorkPlan.Status.COMPLETE, child=None, step=None
    )
    # What a step had written when it was stopped is kept too.
    wrote = Q(wrote_files=True) | Q(status__in=(Step.Status.FAILED, Step.Status.CANCELLED))
    writers = steps.filter(wrote) if run.has_changes else steps
    return {
        *writers.values_list("agent_name", flat=True),
        *parts.exclude(plan__node_id=besides).values_list("agent_name", flat=True),
    }
