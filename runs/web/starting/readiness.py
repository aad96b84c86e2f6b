"""What stands between a project and its next run."""

from dataclasses import dataclass, field

from projects.llm.providers.selection import choose_model
from projects.models import Project
from projects.refusals import Refusal
from projects.repository.git import Repository
from projects.settings.detection import Proposal, propose
from projects.settings.reading import read_settings
from projects.squads.tiers import model_for
from runs.actions.starting import branch_warnings
from runs.actions.uncommitted import uncommitted_warnings


@dataclass
class Readiness:
    repository_problem: str = ""
    is_empty: bool = False
    settings_problem: str = ""
    model_problem: str = ""
    proposal: Proposal | None = None
    about_edits: list[str] = field(default_factory=list)
    checked_out: str | None = None
    """The branch that those edits are on."""
    warnings: list[str] = field(default_factory=list)


def assess(project: Project) -> Readiness:
    readiness = Readiness()
    try:
        choose_model(model_for(project, project.members.assignable().first()).name)
    except Refusal as refusal:
        readiness.model_problem = refusal.message
    if not project.is_available:
        readiness.repository_problem = (
            f"There is no git repository at {project.path} any more. "
            "Put it back, or relink it under Settings."
        )
        return readiness
    try:
        has_checks = bool(read_settings(project).default_checks)
    except Refusal as refusal:
        readiness.settings_problem = refusal.message
        return readiness
    try:
        _inspect_repository(project, readiness, has_checks)
    except Refusal as refusal:
        readiness.repository_problem = refusal.message
    return readiness


def _inspect_repository(project: Project, readiness: Readiness, has_checks: bool) -> None:
    repository, usual = Repository(project.path), project.default_branch
    branches = repository.branches()
    if not branches:
        readiness.is_empty = True
    elif usual not in branches:
        readiness.repository_problem = (
            f"The branch {usual} does not exist. Choose another in the settings."
        )
    else:
        readiness.warnings = branch_warnings(project, usual)
        readiness.about_edits = uncommitted_warnings(project, repository, usual, is_taken=False)
        if readiness.about_edits:
            readiness.checked_out = repository.current_branch()
        if not has_checks and not project.runs.exists():
            readiness.proposal = propose(project.folder_path)
