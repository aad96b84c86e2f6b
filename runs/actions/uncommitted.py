"""Who may start a run from the checkout's uncommitted work, and what is kept out of it."""

import posixpath
import re

from django.core.exceptions import PermissionDenied

from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Conflict
from projects.repository.git import Repository
from projects.repository.git.command import printable
from projects.repository.mirror.paths import FOLDERS as MIRROR_FOLDERS
from projects.repository.origins import may_use_path
from projects.settings.reading import read_settings
from runs.checks.gates.gate_files import GateFiles
from runs.wording import first_few
from runs.workspace import uncommitted
from runs.workspace.environments.checkout_files import files_named
from runs.workspace.secret_scan import find_secrets

# A password has no form that a scan could find, so these files are known by their names.
_CREDENTIALS = re.compile(
    r"""
      (.*\.env | \.env[.-].* | \.envrc) (?<!example) (?<!sample) (?<!template)
    | .*\.(pem|key|p12|pfx|jks|keystore|tfvars|tfstate)
    | id_(rsa|dsa|ecdsa|ed25519) | \.(netrc|npmrc|pypirc|pgpass|git-credentials)
    | (credentials|secrets?) (\.(json|ya?ml|toml|ini))?
    """,
    re.VERBOSE | re.IGNORECASE,
)


def may_take_uncommitted(user: User, project: Project) -> bool:
    """The work is shown to every member, so it takes an owner with a right to that folder."""
    return project.role_of(user) == Role.OWNER and may_use_path(user, project.path)


def require_may_take_uncommitted(user: User, project: Project) -> None:
    require_role(user, project, Role.OWNER)
    if not may_take_uncommitted(user, project):
        raise PermissionDenied("Only a site admin can use this checkout's uncommitted files.")


def edited_paths(project: Project) -> list[str]:
    paths, ours = Repository(project.path).uncommitted_paths(), _our_folders(project)
    return [path for path in paths if not path.startswith(ours)]


def uncommitted_warnings(
    project: Project, repository: Repository, branch: str, *, is_taken: bool
) -> list[str]:
    if not is_taken:
        paths = edited_paths(project)
        warning = (
            f"Uncommitted edits are not included ({first_few(paths, 3)}). "
            f"The run starts from the last commit on {branch}."
        )
        return [warning] if paths else []
    found, ours = _survey(project, repository), _our_folders(project)
    warnings = [] if found.paths else ["There is no uncommitted work to start from."]
    if paths := [printable(path) for path in found.left_out if not path.startswith(ours)]:
        warnings.append(
            "Credentials, copied files and other repositories are left out of the uncommitted "
            f"work: {first_few(paths, 10)}."
        )
    return warnings


def _our_folders(project: Project) -> tuple[str, ...]:
    """We read these from the checkout, whatever is committed."""
    folders = project.folders_in_repository()
    return tuple(posixpath.join(folder, name, "") for folder in folders for name in MIRROR_FOLDERS)


def _copied(project: Project, repository: Repository) -> set[str]:
    """By any project of the repository, and in no commit, though they may be staged."""
    sharing = project.projects_in_repository()
    entries = [each.from_top(entry) for each in sharing for entry in read_settings(each).copy]
    names = files_named(project.path, entries)
    if names and (tip := repository.tip(repository.require_branch())):
        return names.difference(repository.files_in(tip))
    return names


def _survey(project: Project, repository: Repository) -> uncommitted.Survey:
    ours, gate_files = _our_folders(project), GateFiles(project)
    copied = _copied(project, repository)

    def leaves_out(path: str, is_written: bool) -> bool:
        if path.startswith(ours) or path in gate_files or path in copied:
            return True
        return is_written and bool(_CREDENTIALS.fullmatch(posixpath.basename(path)))

    return uncommitted.survey(repository, leaves_out)


def take_uncommitted(project: Project, repository: Repository, branch: str) -> str:
    """The commit that holds the work, or nothing if there is none."""
    if (current := repository.require_branch()) != branch:
        raise Conflict(
            "uncommitted_elsewhere",
            f"The uncommitted work is on {current}, and this run is for {branch}. "
            f"Start from {current}, or without that work.",
            field="branch",
        )
    if (tip := repository.tip(branch)) is None:
        return ""  # Launching says that the branch has no commit.
    work = uncommitted.take(repository, tip, _survey(project, repository))
    kept = [work, repository.resolve(f"{work}^2")] if work else []  # The files, and the index.
    if secrets := sorted({each for one in kept for each in find_secrets(repository, tip, one)}):
        raise Conflict(
            "uncommitted_secrets",
            "The uncommitted work seems to hold secrets, which models and every member would see: "
            f"{first_few(secrets, 5)}. "
            "Take them out, also of what is staged, or list the file in .gitignore.",
        )
    return work
