"""Which member of the squad takes a workflow's step."""

from projects.models import Project
from projects.refusals import Unprocessable
from projects.squads.catalog import CatalogRole, roles
from projects.squads.models import Member, Squad

# In a node's `role` these only say where the node is drawn.
LANE_LABELS = frozenset({"agent", "review", "plumbing", "assembly", "merge", "scribe", "action"})
# What the built-in workflows name beyond the starter squad. Each member more would be paid for in
# every prompt that lists the team.
ON_CALL = (
    "customer-researcher",
    "prototype-designer",
    "lead-pm",
    "product-marketing-manager",
    "devops-engineer",
    "security-engineer",
)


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


def roles_on_call(project: Project) -> list[CatalogRole]:
    """The roles that a temporary agent takes, until a cast replaces the starter squad."""
    if Squad.of(project).is_cast:
        return []
    held = set(project.members.assignable().values_list("role_id", flat=True))
    return [roles()[role_id] for role_id in ON_CALL if role_id not in held]


def find_on_call(project: Project, *, agent: str, role: str) -> Member | None:
    """Who takes a step for which ``find_member`` finds nobody."""
    wanted = [name for name in (_role_id(role), agent.strip().casefold()) if name in ON_CALL]
    on_call = {each.id: each for each in roles_on_call(project)} if wanted else {}
    found = (temporary_member(project, on_call[name]) for name in wanted if name in on_call)
    return next(found, None)


def temporary_member(project: Project, role: CatalogRole) -> Member:
    """An agent for one step. It is never saved, so the squad stays as its owner cast it."""
    return Member(
        project=project,
        name=f"Temporary {role.title}",
        role_id=role.id,
        role_title=role.title,
        charter=role.charter,
        tier=role.tier,
    )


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
