"""From a folder and a goal to a started run."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from uuid import UUID

from agentweaver.cli.terminal.checks import offer_checks
from agentweaver.cli.terminal.screen import NoAnswer, Terminal
from projects.actions import create_first_commit, create_project
from projects.models import Project
from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.repository.git import Repository
from projects.settings.schema import SETTINGS_PATH
from projects.squads.tiers import require_models
from runs.actions import start_orchestration, start_run, start_warnings
from runs.actions.attaching import require_few_enough, upload_attachment
from runs.actions.starting import Given
from runs.actions.uncommitted import edited_paths
from runs.agents.assignment import members_needed
from runs.engine.lease import lease_end
from runs.engine.pin import pinned_workflow
from runs.engine.values.inputs import checked_inputs
from runs.models import Attachment, Coordination, Run
from workflows.language import MAX_DOCUMENT_BYTES
from workflows.library.entries import SUFFIXES, Entry, find_workflow
from workflows.library.importing import read_source

# A Makefile or a requirements.txt is no sign: docs/ and tests/ often have their own.
PROJECT_FILES = (
    "pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml", "pom.xml",
    "build.gradle", "build.gradle.kts", "Gemfile", "composer.json", "mix.exs",
)  # fmt: skip


def start_here(
    terminal: Terminal,
    user: User,
    task: str,
    folder: Path | None,
    workflow: str,
    model: str,
    mode: str = "auto",
    *,
    inputs: Mapping[str, object],
    given: Given,
    files: Sequence[Path],
) -> Run:
    """``mode`` is auto, confirm, direct, autopilot or as_drawn."""
    project = project_at(user, folder or folder_around(Path.cwd()), given.branch)
    # These can refuse, and had better do so before a trial takes minutes.
    entry = _workflow(project, workflow) if workflow or mode == "as_drawn" else None
    drawn = entry.valid_workflow() if entry and mode == "as_drawn" else None
    checked_inputs(entry.valid_workflow() if entry else None, inputs)
    named = entry.valid_workflow().model if entry else ""
    require_models(project, members_needed(project, drawn), model, drawn=named)
    require_few_enough(len(files))
    given = replace(given, attachments=[_attach(user, project, file).pk for file in files])
    with suppress(NoAnswer):
        _offer_first_commit(terminal, user, project)
        offer_checks(terminal, user, project)
    about_workflow = map(str, entry.loaded.warnings if entry else ())
    for warning in (*about_workflow, *start_warnings(project, given)):
        terminal.warn(warning)
    if not (given.uncommitted or given.branch) and edited_paths(project):
        terminal.say("To begin with your uncommitted edits, add --uncommitted.")
    if entry and mode == "as_drawn":
        return start_run(
            user,
            project,
            task,
            entry,
            inputs=inputs,
            model=model,
            given=given,
            attended_until=lease_end(),
        )
    return start_orchestration(
        user,
        project,
        task,
        entry or "",
        mode=mode if mode in Coordination.Mode.values else Coordination.Mode.DEFINE_OUTCOME,
        autopilot=mode == "autopilot",
        inputs=inputs,
        model=model,
        given=given,
        attended_until=lease_end(),
    )


def find_run(user: User, run_id: UUID) -> Run:
    run = Run.objects.accessible_to(user).filter(pk=run_id).first()
    if run is None:
        raise Refusal("run_not_found", f"There is no run {run_id}. Is AGENTWEAVER_HOME the same?")
    run = run.parent or run
    if not run.ended_at and not run.project.is_demo:
        # A shell without the key would fail the run.
        drawn = None if Coordination.objects.filter(run=run).exists() else pinned_workflow(run)
        named = pinned_workflow(run).model if run.is_pinned else ""
        require_models(run.project, members_needed(run.project, drawn), run.model, drawn=named)
    return run


def project_at(user: User, folder: Path, branch: str = "") -> Project:
    """Unless a ``branch`` is asked for, its default one is that which is checked out."""
    if not folder.is_dir():
        raise Refusal("not_a_repository", f"There is no folder {folder}.")
    repository = Repository.open(folder.resolve())
    current = "" if branch else repository.require_branch()
    here = Project.objects.accessible_to(user).filter(working_directory=str(repository.path))
    known = (each for each in here if each.has_folder and each.folder_path.samefile(folder))
    project = next(known, None) or create_project(
        user, name="", origin=Project.Origin.LOCAL, working_directory=str(folder.resolve())
    )
    # For this run only: the dashboard keeps its own choice.
    project.default_branch = current or project.default_branch
    return project


def folder_around(here: Path) -> Path:
    """The nearest folder that is a project, else the nearest that looks like one, else the top.

    So someone who happens to stand in `src/` does not make a project of it.
    """
    repository = Repository.open(here)
    top = repository.path
    around = [folder for folder in (here, *here.parents) if folder.is_relative_to(top)]
    known = {top / project.folder for project in Project.objects.filter(working_directory=str(top))}
    for folder in around:
        if folder in known or (folder / SETTINGS_PATH).exists():
            return folder
    tracked = {top / path for path in repository.git.records("ls-files", "-z")}
    return next((f for f in around if any(f / name in tracked for name in PROJECT_FILES)), top)


def _workflow(project: Project, name: str) -> Entry:
    if "/" not in name and not name.lower().endswith((*SUFFIXES, ".json")):
        return find_workflow(project, name)
    try:
        with Path(name).open("rb") as file:
            entry = read_source(project, file.read(MAX_DOCUMENT_BYTES + 1), name)
    except OSError as error:
        raise Refusal("unreadable_file", f"Cannot read {name}: {error.strerror}.") from None
    entry.valid_workflow()
    return entry


def _attach(user: User, project: Project, path: Path) -> Attachment:
    try:
        with path.open("rb") as file:
            return upload_attachment(user, project, path.name, file)
    except OSError as error:
        raise Refusal("unreadable_file", f"Cannot read {path}: {error.strerror}.") from None


def _offer_first_commit(terminal: Terminal, user: User, project: Project) -> None:
    if terminal.is_interactive and not Repository(project.path).branches():
        terminal.say(
            "A run starts from a commit, and this repository has none. "
            f"Make an empty first commit on {project.default_branch}? Your files stay as they are."
        )
        if terminal.choose("yes", "no") == "yes":
            create_first_commit(user, project)
