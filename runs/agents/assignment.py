"""Which member of the squad takes a node."""

from projects.models import Project
from projects.refusals import Unprocessable
from projects.squads.binding import default_member, find_member
from projects.squads.models import Member
from workflows.language import Node, Workflow


def member_for(project: Project, node: Node) -> Member:
    if not (node.agent or node.role_id):
        return default_member(project)
    if member := find_member(project, agent=node.agent, role=node.role_id):
        return member
    raise _missing([node])


def require_roles(project: Project, workflow: Workflow) -> None:
    """Refuse a workflow that the squad cannot staff, before anything is spent on it."""
    unstaffed = [
        node
        for node in workflow.nodes
        if node.type in ("prompt", "peer_review")
        and (node.agent or node.role_id)
        and not find_member(project, agent=node.agent, role=node.role_id)
    ]
    if unstaffed:
        raise _missing(unstaffed)


def _missing(nodes: list[Node]) -> Unprocessable:
    needs = ", ".join(f'{node.role_id or node.agent} for "{node.label}"' for node in nodes)
    return Unprocessable(
        "role_missing",
        f"The workflow needs a role that the squad lacks: {needs}.",
        roles=sorted({node.role_id or node.agent for node in nodes}),
    )
