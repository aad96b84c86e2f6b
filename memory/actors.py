"""Who acts on memory: a person, or an agent that has shown a run credential."""

from dataclasses import dataclass
from uuid import UUID

from django.core.exceptions import PermissionDenied

from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Unprocessable


@dataclass(frozen=True)
class Agent:
    """A squad member at work in a run. Only ``credentials.verify`` makes one."""

    project: Project
    name: str
    run_id: UUID
    root_run_id: UUID
    is_coordinator: bool

    is_authenticated = True  # What REST framework asks of a request's user.

    def __str__(self) -> str:
        return self.name


Actor = User | Agent


def require_contributor(actor: Actor, project: Project) -> None:
    if isinstance(actor, User):
        require_role(actor, project, Role.CONTRIBUTOR)
    elif actor.project != project:
        raise PermissionDenied("This run credential is for another project.")


def require_authority(actor: Actor, project: Project) -> None:
    """The trust boundary: what passes it reaches every agent."""
    if isinstance(actor, User):
        require_role(actor, project, Role.OWNER)
    elif actor.project != project or not actor.is_coordinator:
        raise PermissionDenied("Only a project owner or a Coordinator run can do this.")


def require_agent(actor: Actor) -> Agent:
    if not isinstance(actor, Agent):
        raise PermissionDenied("Only an agent in a run can do this, with its run credential.")
    return actor


def require_person(actor: Actor) -> User:
    if not isinstance(actor, User):
        raise PermissionDenied("Only a person can do this.")
    return actor


def is_ordinary_agent(actor: Actor) -> bool:
    """People and the Coordinator review what is not yet trusted, so they alone may read it."""
    return isinstance(actor, Agent) and not actor.is_coordinator


def agent_named(actor: Actor, project: Project, name: str) -> str:
    """Whose record this is. A person names a member; an agent can only mean itself."""
    if isinstance(actor, User):
        return member_name(project, name)
    if name and name.strip().casefold() != actor.name.casefold():
        raise PermissionDenied(f"This run credential is {actor.name}'s, and speaks for no other.")
    return actor.name


def member_name(project: Project, name: str, field: str = "agent_name") -> str:
    """The name as the squad spells it."""
    members = list(project.members.all())
    for member in members:
        if member.name.casefold() == name.strip().casefold():
            return member.name
    names = ", ".join(member.name for member in members if member.status == member.Status.ACTIVE)
    message = f'The squad has no member named "{name[:60]}". It has: {names or "nobody"}.'
    raise Unprocessable("unknown_agent", message, field=field)
