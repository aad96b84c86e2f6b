"""Which member of the squad takes a workflow's step."""

from projects.models import Project
from projects.refusals import Unprocessable
from projects.squads.models import Member

# In a node's `role` these only say where the node is drawn.
LANE_LABELS = frozenset({"agent", "review", "plumbing", "assembly", "merge", "scribe", "action"})


def find_member(project: Project, *, agent: str, role: str) -> Member | None:
    """By name = `agent`, then role id = `role`, then role id = `agent`, ignoring case."""
    if not (agent or _role_id(role)):
        return None
    members = list(project.members.assignable())
    agent = agent.strip().casefold()
    for attribute, wanted in (("name", agent), ("role_id", _role_id(role)), ("role_id", agent)):
        for member in members:
            if wanted and getattr(member, attribute).casefold() == wanted:
                return member
    return None


def default_member(project: Project) -> Member:
    member = project.members.assignable().first()
    if member is None:
        raise Unprocessable(
            "squad_empty", f"{project.name} has no active squad member to do the work. Add one."
        )
    return member


def built_in_member(project: Project, role_id: str) -> Member:
    """The project's "coordinator", "scribe" or "rai"."""
    member = project.members.filter(is_built_in=True, role_id=role_id).first()
    if member is None:
        raise Unprocessable(
            "built_in_missing", f"{project.name} has no built-in member with the role {role_id}."
        )
    return member


def _role_id(role: str) -> str:
    role = role.strip().casefold()
    return "" if role in LANE_LABELS else role
