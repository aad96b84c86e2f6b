"""Every write to a project. Its people are in ``projects.people.members``."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from projects.models import MAX_NAME_LENGTH, Project, Role
from projects.people.access import require_full_scope, require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from projects.repository import origins
from projects.repository.forge.connecting import establish
from projects.repository.forge.models import Connection, Server, connection_of
from projects.repository.forge.remote import git_environment
from projects.repository.git import WORK_BRANCH_PREFIX, Repository
from projects.repository.git.credentials import LENDS_CREDENTIALS
from projects.squads.actions import cast_starter_squad


@sensitive_variables("token")
def create_project(
    user: User,
    *,
    name: str,
    origin: str,
    source_repository: str = "",
    working_directory: str = "",
    folder: str = "",
    token: str = "",
    set_up: Callable[[Project], object] | None = None,
) -> Project:
    """Make, clone or adopt a repository. With no name, the project takes its folder's.

    ``folder`` is where the project is, below the clone's top or below what is adopted.
    ``set_up`` casts the squad in place of the starter one. If it fails, no project is made.
    """
    require_full_scope(user)
    source, directory = source_repository.strip(), working_directory.strip()
    inside = Path(folder.strip())
    connection = None
    if origin == origins.GITHUB:
        origin, connection = Project.Origin.CLONED, _connection_for(user, source, token)
        source = connection.clone_url if connection else origins.github_url(source)
    elif origin == origins.GITEA:
        origin, connection = Project.Origin.CLONED, establish(user, origin, source, token)
        source = connection.clone_url
    _check_origin(origin, source, directory)
    project = Project(origin=origin, created_by=user)

    # A clone can take minutes, so it runs before the transaction and is undone by hand.
    with ExitStack() as undo:
        if origin == Project.Origin.LOCAL:
            repository, adopted = origins.open_local(user, directory)
            inside = adopted / inside
            own_name = inside.name or repository.path.name
            project.name = _clean_name(name.strip() or own_name[:MAX_NAME_LENGTH])
        else:
            url = origins.clone_url(user, source) if source else ""
            own_name = inside.name or origins.name_from(url)
            project.name = _clean_name(name.strip() or own_name[:MAX_NAME_LENGTH])
            project.source_repository = origins.without_credentials(url)
            path = origins.new_directory(user, project.pk, project.name, directory)
            if not directory:
                undo.callback(shutil.rmtree, path, ignore_errors=True)
            repository = (
                _clone(user, url, path, connection, token) if url else Repository.init(path)
            )

        project.working_directory = str(repository.path)
        project.folder = origins.checked_folder(repository, inside)
        project.default_branch = repository.require_branch()
        if origin in (Project.Origin.BLANK, Project.Origin.DEMO):
            repository.create_first_commit(project.default_branch)
        with transaction.atomic():
            project.save(force_insert=True)
            project.memberships.create(user=user, role=Role.OWNER)
            record(
                user,
                "project.created",
                project,
                project,
                origin=origin,
                repository=project.source_repository,
                github=connection and connection.repository,
            )
            if connection:
                connection.project, connection.delivery = project, Connection.Delivery.PULL_REQUEST
                connection.save()
            (set_up or cast_starter_squad)(project)
        undo.pop_all()
    return project


@transaction.atomic
def rename_project(user: User, project: Project, name: str) -> None:
    require_role(user, project, Role.OWNER)
    before, project.name = project.name, _clean_name(name)
    project.save(update_fields=["name", "updated_at"])
    if project.name != before:
        record(user, "project.renamed", project, project, before=before)


def branches_of(project: Project) -> list[str]:
    """The branches that the project could work on. A run's own branch goes with the run."""
    repository = Repository(project.path)
    is_clone = project.origin == Project.Origin.CLONED
    remote = origins.remote_branches(repository) if is_clone else []
    return sorted(
        branch
        for branch in {*repository.branches(), *remote}
        if branch == project.default_branch or not branch.startswith(WORK_BRANCH_PREFIX)
    )


@sensitive_variables("access")
@transaction.atomic
def change_branch(user: User, project: Project, branch: str) -> None:
    require_role(user, project, Role.OWNER)
    if branch == project.default_branch:
        return
    if branch not in branches_of(project):
        message = f"The repository has no branch {branch} that runs could land on."
        raise Refusal("unknown_branch", message, field="default_branch")
    if project.origin == Project.Origin.CLONED:
        # Settings and workflows are read from the checkout, and nobody else tends a clone's.
        repository = Repository(project.path)
        access = _access_to_origin(user, project)
        with repository.lock():
            origins.switch(repository, branch, access)
    project.default_branch = branch
    project.save(update_fields=["default_branch", "updated_at"])
    record(user, "project.branch_changed", project, branch)


@transaction.atomic
def update_project(
    user: User, project: Project, *, name: str | None = None, default_branch: str | None = None
) -> None:
    """Apply the changes that are given: all of them, or none."""
    require_role(user, project, Role.OWNER)
    if name is not None:
        rename_project(user, project, name)
    if default_branch is not None:
        change_branch(user, project, default_branch)


def create_first_commit(user: User, project: Project) -> None:
    require_role(user, project, Role.CONTRIBUTOR)
    repository = Repository(project.path)
    if repository.branches():
        message = "The repository already has commits. Choose one of its branches in Settings."
        raise Conflict("repository_not_empty", message)
    repository.create_first_commit(project.default_branch)


@sensitive_variables("token", "access")
def push(user: User, project: Project, token: str = "") -> None:
    """With the token, else the project's forge credential, else for a site admin the server's."""
    require_role(user, project, Role.OWNER)
    if project.origin != Project.Origin.CLONED:
        raise Conflict("not_cloned", "Only a cloned project has somewhere to push to.")
    connection = connection_of(project)
    if connection and connection.opens_pull_requests:
        message = "This project delivers by pull request, so its branch is never pushed."
        raise Conflict("delivers_by_pull_request", message)
    access = _access_to_origin(user, project, token)
    with origins.explaining_access(user):
        Repository(project.path).push(project.default_branch, access)
    record(user, "project.pushed", project, project.default_branch)


@transaction.atomic
def delete_project(user: User, project: Project) -> None:
    """Forget the project. Its repository stays, even one that we made."""
    require_role(user, project, Role.OWNER)
    our_files = project.data_directory
    record(user, "project.deleted", project, project)
    project.delete()
    transaction.on_commit(partial(shutil.rmtree, our_files, ignore_errors=True))


@sensitive_variables("token", "access")
def _clone(
    user: User, url: str, path: Path, connection: Connection | None, token: str
) -> Repository:
    access = git_environment(connection) if connection else origins.access_to(user, url, token)
    with origins.explaining_access(user):
        repository = origins.clone(origins.https_url(url) if token else url, path, access)
    repository.git.run("config", LENDS_CREDENTIALS, "true" if user.is_superuser else "false")
    return repository


@sensitive_variables("token")
def _access_to_origin(user: User, project: Project, token: str = "") -> dict[str, str]:
    connection = connection_of(project)
    if not token and connection and connection.clone_url == project.source_repository:
        return git_environment(connection)
    return origins.access_to(user, project.source_repository, token)


@sensitive_variables("token")
def _connection_for(user: User, repository: str, token: str) -> Connection | None:
    """With no credential, a repository on github.com is still cloned, as by its URL."""
    server = Server.current()
    if token or server.lends_app_to(user) or server.is_enterprise:
        return establish(user, origins.GITHUB, repository, token)
    return None


def _check_origin(origin: str, source: str, directory: str) -> None:
    if origin not in Project.Origin.values:
        raise Refusal("invalid_origin", f"A project is blank, cloned or local, not {origin!r}.")
    if origin == Project.Origin.CLONED and not source:
        raise Refusal("source_required", "Give the git URL to clone as source_repository.")
    if origin != Project.Origin.CLONED and source:
        raise Refusal("invalid_origin", "Only a cloned project takes a source_repository.")
    if origin == Project.Origin.LOCAL and not directory:
        raise Refusal("directory_required", "Give the repository's path as working_directory.")


def _clean_name(name: str) -> str:
    name = " ".join(name.replace("\0", "").split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        message = f"A project needs a name of 1 to {MAX_NAME_LENGTH} characters."
        raise Refusal("invalid_name", message, field="name")
    return name
