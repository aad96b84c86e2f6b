"""Which member of the squad takes a node."""

from projects.llm.providers.selection import choose_model
from projects.models import Project
from projects.refusals import Unprocessable
from projects.squads.binding import default_member, find_member, find_on_call, temporary_member
from projects.squads.catalog import roles
from projects.squads.models import Member
from projects.squads.tiers import model_for
from runs.engine.context import StepContext
from runs.engine.pull_requests import with_runs_it_reworks
from runs.guardrails.catalog import chosen, guardrails_of
from runs.models import Coordination, Run, Subtask, WorkPlan
from workflows.language import Node, Workflow
from workflows.library.requirements import Staff


def member_for(run: Run, node: Node) -> Member:
    project = run.project
    if member := find_member(project, agent=_planned_agent(run, node), role=""):
        return member
    if not (node.agent or node.role_id):
        return default_member(project)
    if member := find_member(project, agent=node.agent, role=node.role_id):
        return member
    if run.parent_id and (member := _temporary_named(project, node.agent)):
        return member
    if member := find_on_call(project, agent=node.agent, role=node.role_id):
        return member
    role = roles().get(node.role_id or node.agent)
    if role and Coordination.objects.filter(run=run, borrows_roles=True).exists():
        return temporary_member(project, role)
    raise _missing([node])


def _planned_agent(run: Run, node: Node) -> str:
    """Who has the only part of the node's latest plan, if it has just one.

    A goal that was never divided has one author, who also takes the work that names nobody.
    """
    if node.type not in ("prompt", "coordinator_composed"):
        return ""
    plans = WorkPlan.objects.filter(run__in=with_runs_it_reworks(run)).divisions()
    planned = Subtask.objects.filter(plan__in=plans.exclude(kind=WorkPlan.Kind.FAN))
    parts = list(planned.select_related("plan"))
    if own := [part for part in parts if part.plan.node_id == node.id]:
        latest = [part for part in own if part.plan_id == own[-1].plan_id]
        return latest[0].agent_name if len(latest) == 1 else ""
    of_goal = [part for part in parts if part.plan.kind == WorkPlan.Kind.COORDINATED]
    is_open = not (node.agent or node.role_id or node.role.lower() == "review")
    return of_goal[-1].agent_name if is_open and len({part.key for part in of_goal}) == 1 else ""


def require_roles(project: Project, workflow: Workflow) -> None:
    """Refuse a workflow that the squad cannot staff, before anything is spent on it."""
    if nodes := Staff.of(project).unstaffed(workflow):
        raise _missing(nodes)


def member_named(project: Project, name: str) -> Member | None:
    return project.members.filter(name=name).first() or _temporary_named(project, name)


def _temporary_named(project: Project, name: str) -> Member | None:
    temporary = (temporary_member(project, role) for role in roles().values())
    return next((member for member in temporary if member.name == name), None)


def model_of(context: StepContext) -> str:
    """The model that the step's agent uses now: a changed pin applies to a run under way."""
    project, run = Project.objects.get(pk=context.run.project_id), context.run
    member = member_named(project, context.step.agent_name)
    drawn = context.options.model
    return model_for(project, member, run.model, drawn=drawn, tier=context.tier).name


def note_overruled_model(context: StepContext) -> None:
    """Whoever wrote the workflow expects its model, and may not know of the project's pin."""
    drawn = context.options.model
    if drawn and not context.run.model and (used := model_of(context)) != drawn:
        text = f"This step names {drawn}, but the project is pinned to {used}, which it uses."
        context.announce("workflow.note", "model", text=text)


def members_needed(project: Project, workflow: Workflow | None) -> list[Member]:
    """Everyone whom a run may call on. Landing can bring in Rai and the lead.

    With no workflow, as when a plan hands out the work, that is the whole squad. A squad with
    nobody to take a step is refused.
    """
    if workflow is None:
        return [default_member(project), *project.members.active()]
    named = (
        find_member(project, agent=node.agent, role=node.role_id)
        or find_on_call(project, agent=node.agent, role=node.role_id)
        for node in workflow.nodes
        if node.type != "build_test"  # It runs commands, and asks no model.
    )
    rai = project.members.filter(is_built_in=True, role_id="rai")
    return [default_member(project), *filter(None, named), *rai]


def _missing(nodes: list[Node]) -> Unprocessable:
    needs = ", ".join(f'{node.role_id or node.agent} for "{node.label}"' for node in nodes)
    return Unprocessable(
        "role_missing",
        f"The squad lacks what the workflow needs: {needs}.",
        roles=sorted({node.role_id or node.agent for node in nodes}),
    )


def require_options(run: Run, workflow: Workflow) -> None:
    """What a workflow's agent options name must exist, before anything is spent on it."""
    available = guardrails_of(run.project)
    for options in dict.fromkeys(node.over(workflow) for node in workflow.nodes):
        chosen(available, options)
        if options.model:
            choose_model(model_for(run.project, None, run.model, drawn=options.model).name)
