"""Every write to a project's skills."""

from django.db import transaction

from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from projects.repository.files import changing, unlinked, write_below
from workflows.skills.document import NAME, NAME_RULE, read_skill
from workflows.skills.library import DIRECTORY, MAX_SKILLS, find_skill, list_skills, source_of

NO_FILE = ""


@transaction.atomic
def save_skill(
    user: User, project: Project, skill_id: str, text: str, *, expected_digest: str | None = None
) -> None:
    """Write exactly this text. With ``expected_digest``, only over the version that was read."""
    require_role(user, project, Role.CONTRIBUTOR)
    require_valid(skill_id, text)
    _lock(project, skill_id, expected_digest)
    known = [skill.id for skill in list_skills(project)]
    if skill_id not in known and len(known) >= MAX_SKILLS:
        raise Conflict("too_many_skills", f"A project has at most {MAX_SKILLS} skills.")
    source = source_of(project, skill_id)
    record(user, "skill.saved", project, skill_id)
    with changing(f"The skill {skill_id}", "skill_not_writable"):
        write_below(project.folder_path, source, text.encode())


def require_valid(skill_id: str, text: str) -> None:
    if not NAME.fullmatch(skill_id):
        raise Refusal("invalid_skill_name", NAME_RULE, field="name")
    if errors := read_skill(skill_id, text.encode()).errors:
        raise Refusal(
            "skill_invalid",
            "\n".join(["The skill was not saved.", *map(str, errors)]),
            problems=[error.as_json() for error in errors],
        )


@transaction.atomic
def delete_skill(
    user: User, project: Project, skill_id: str, *, expected_digest: str | None = None
) -> None:
    """Only a skill that is one file: other files may be work that exists nowhere else."""
    require_role(user, project, Role.CONTRIBUTOR)
    _lock(project, skill_id, expected_digest)
    if find_skill(project, skill_id) is None:
        raise Refusal("skill_not_found", f"This project has no skill {skill_id!r}.")
    record(user, "skill.deleted", project, skill_id)
    with changing(f"The skill {skill_id}", "skill_not_writable"):
        path = unlinked(project.folder_path, source_of(project, skill_id))
        if any(other != path for other in path.parent.iterdir()):
            folder = (DIRECTORY / skill_id).as_posix()
            message = f"{folder} holds other files too. Remove the folder in the repository."
            raise Conflict("skill_has_files", message)
        path.unlink(missing_ok=True)
        path.parent.rmdir()


def _lock(project: Project, skill_id: str, expected_digest: str | None) -> None:
    project.lock()
    skill = find_skill(project, skill_id)
    digest = skill.digest if skill else NO_FILE
    if expected_digest == NO_FILE != digest:
        raise Conflict("skill_exists", f"There is already a skill {skill_id}.", field="name")
    if expected_digest not in (None, digest):
        message = f"{skill_id} has changed since you read it, and was left as it is."
        raise Conflict("skill_changed", message, digest=digest)
