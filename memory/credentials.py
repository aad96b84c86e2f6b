"""Run credentials: signed proof that the bearer is this member, at work in this run."""

from datetime import timedelta
from uuid import UUID

from django.core import signing

from memory.actors import Agent
from memory.run_directory import find_run
from projects.base.secrets.masking import RUN_CREDENTIAL_PREFIX
from projects.models import Project
from projects.refusals import Refusal

LIFETIME = timedelta(minutes=15)

_SALT = "memory.run-credential"


class InvalidCredential(Refusal):
    status = 401

    def __init__(self, message: str) -> None:
        super().__init__("invalid_run_credential", message)


def issue(project: Project, agent_name: str, run_id: UUID) -> str:
    """For the engine to call, with the agent that it has put to work."""
    claims = [str(project.pk), agent_name, str(run_id)]
    return RUN_CREDENTIAL_PREFIX + signing.dumps(claims, salt=_SALT)


def verify(credential: str) -> Agent:
    try:
        project_id, name, run_id = signing.loads(
            credential.removeprefix(RUN_CREDENTIAL_PREFIX), salt=_SALT, max_age=LIFETIME
        )
    except signing.BadSignature:
        raise InvalidCredential("This run credential has expired, or was never issued.") from None
    run = find_run(UUID(project_id), UUID(run_id))
    if run is None or run.has_ended:
        raise InvalidCredential("This run credential is for a run that has ended.")
    project = Project.objects.get(pk=project_id)
    member = project.members.filter(name=name).first()  # None for a temporary agent.
    if member and member.status != member.Status.ACTIVE:
        raise InvalidCredential("This run credential is for a member who has left the squad.")
    is_coordinator = bool(member and member.is_built_in and member.role_id == "coordinator")
    return Agent(project, name, run.id, run.root_id, is_coordinator)
