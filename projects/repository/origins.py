"""Where a project's repository may come from, and where it may live."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote
from uuid import UUID

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.utils.text import slugify
from django.views.decorators.debug import sensitive_variables

from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.repository.git import Git, GitError, Repository
from projects.repository.git.credentials import with_token, without_server_credentials

FORGES = GITHUB, GITEA = "github", "gitea"
"""Asked for as an origin, each gives a cloned project that is connected to that forge."""
GITHUB_NAME = re.compile(r"(?:(?:www\.)?github\.com/)?(\w[\w-]*/[\w.-]+?)(?:\.git)?/?", re.I | re.A)
OWN_CREDENTIALS = (
    "Only a site admin can use the server's SSH keys and git credentials. "
    "Use the repository's HTTPS address, with a token of your own."
)

_SSH_URL = re.compile(r"ssh://(?:[^/@]*@)?([^/:]+)(?::\d+)?/(.*)")
_SSH_ADDRESS = re.compile(r"(?:[^/@:]*@)?([^/:]+):(?!//)/?(.*)")
_NOT_LET_IN = re.compile(r"could not read (Username|Password)|'ssh' not allowed|error: 40[13]")


def may_use_local_paths(user: User) -> bool:
    return user.is_superuser or bool(settings.AGENTWEAVER_REPOSITORY_ROOTS)


def may_use_path(user: User, path: Path) -> bool:
    return user.is_superuser or any(map(Path(os.path.realpath(path)).is_relative_to, _roots()))


def _roots() -> list[Path]:
    return [root.expanduser().resolve() for root in settings.AGENTWEAVER_REPOSITORY_ROOTS]


def allowed_path(user: User, text: str | Path) -> Path:
    """Resolve a path on the server. Permission comes first, so a refusal reveals no files."""
    path = Path(os.path.expanduser(text))  # noqa: PTH111  (pathlib raises on an unknown ~name)
    if not path.is_absolute():
        raise Refusal("invalid_path", "Give the folder's full path, starting with / or ~.")
    path = Path(os.path.realpath(path))  # Path.resolve raises on a loop of links.
    if not may_use_path(user, path):
        outside = f" outside {', '.join(map(str, roots))}" if (roots := _roots()) else ""
        raise PermissionDenied(f"Only a site admin can use a folder on the server{outside}.")
    if path.is_relative_to(Path(settings.AGENTWEAVER_HOME).resolve()):
        message = f"{path} is inside Agentweaver's data directory. Move it out first."
        raise Refusal("inside_data_directory", message)
    return path


def open_local(user: User, folder: str) -> tuple[Repository, Path]:
    """The repository that holds the folder, and the way there from its top."""
    path = allowed_path(user, folder)
    if not os.path.isdir(path):  # noqa: PTH112  (pathlib raises on an unreadable parent)
        raise Refusal("not_a_repository", f"There is no folder {path} on the server.")
    repository = Repository.open(path)
    # The top level may lie above the folder, and a .git file may point anywhere.
    allowed_path(user, repository.path)
    allowed_path(user, repository.git_directory)
    # Git's own answer has the names as the disk spells them.
    return repository, Path(Git(path).text("rev-parse", "--show-prefix"))


def checked_folder(repository: Repository, folder: Path) -> str:
    """A folder of the repository, as ``Project.folder`` keeps it."""
    if not folder.parts:
        return ""
    top, name = repository.path, folder.as_posix()
    if not name.isprintable() or folder.is_absolute() or {"..", ".git"} & {*folder.parts}:
        problem = "Give a folder's path from the top of the repository, such as services/api."
    elif not os.path.isdir(top / folder):  # noqa: PTH112
        problem = f"The repository has no folder {name}."
    elif (top / folder).resolve() != top.resolve() / folder:
        problem = f"{name} is behind a symbolic link. Give the folder that it leads to."
    elif repository.is_in_submodule(name):
        problem = f"{name} belongs to another repository. Make a project of that one."
    elif repository.ignores_folder(name):
        problem = f"The repository at {top} ignores {name}. Run `git init` in that folder first."
    else:
        return name
    raise Refusal("invalid_folder", problem, field="folder")


def new_directory(user: User, project_id: UUID, name: str, wanted: str) -> Path:
    """Where a blank or cloned repository goes."""
    if not wanted:
        folder = f"{slugify(name)[:40] or 'project'}-{project_id.hex[:8]}"
        return Path(settings.AGENTWEAVER_HOME) / "repositories" / folder
    path = allowed_path(user, wanted)
    try:
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise Refusal("directory_not_empty", f"{path} is not empty. Use a new folder.")
    except OSError as error:
        raise Refusal("invalid_path", f"Cannot use {path}: {error.strerror}.") from None
    return path


def clone_url(user: User, source: str) -> str:
    """The URL to give git. One that reads the server's own files needs the right to them."""
    scheme, separator, rest = source.partition("://")
    if source.startswith(("/", "~")):
        path = allowed_path(user, source)
    elif separator and scheme.lower() == "file":
        path = allowed_path(user, unquote(rest).replace("\0", ""))
    else:
        return f"{scheme.lower()}://{rest}" if separator else source
    # For a missing path, git would try its neighbour with .git appended.
    if not os.path.exists(path):  # noqa: PTH110
        raise Refusal("not_a_repository", f"There is nothing at {path} on the server.")
    return path.as_uri()


@sensitive_variables()
def access_to(user: User, url: str, token: str = "") -> dict[str, str]:
    """Git's environment when this person reaches a remote. Empty lends them the server's keys."""
    if url.startswith("file://"):  # ``clone_url`` has judged it, and it takes no credential.
        return {}
    if token:
        address = https_url(url)
        return with_token(address, token, ("remote.origin.pushurl", without_credentials(address)))
    return {} if user.is_superuser else without_server_credentials()


@contextmanager
def explaining_access(user: User) -> Iterator[None]:
    """Git's own words do not say why a key that works on the server was not tried."""
    try:
        yield
    except GitError as error:
        if user.is_superuser or not _NOT_LET_IN.search(error.message):
            raise
        raise GitError(f"{error.message} {OWN_CREDENTIALS}", error.code) from None


def https_url(url: str) -> str:
    """Where forges serve over HTTPS what an SSH address names. Any other URL is left as it is."""
    match = _SSH_URL.fullmatch(url) or _SSH_ADDRESS.fullmatch(url)
    return f"https://{match[1]}/{match[2]}" if match else url


@sensitive_variables()
def clone(url: str, path: Path, access: dict[str, str]) -> Repository:
    repository = Repository.clone(url, path, environment=access)
    # Agents can read the git directory, so no credential stays in its configuration.
    repository.git.run("remote", "set-url", "origin", without_credentials(url))
    # A remote's HEAD can name a branch that was never pushed.
    if not repository.branches() and (branches := remote_branches(repository)):
        switch(repository, "main" if "main" in branches else branches[0], access)
    return repository


@sensitive_variables()
def switch(repository: Repository, branch: str, access: dict[str, str]) -> None:
    """Git LFS may download the branch's files."""
    repository.git.with_environment(**access).run("switch", "--quiet", "--", branch)


def remote_branches(repository: Repository) -> list[str]:
    listing = repository.git.text(
        "for-each-ref", "--format=%(refname:strip=3)", "refs/remotes/origin"
    )
    return [name for name in listing.split() if name != "HEAD"]


def without_credentials(url: str) -> str:
    """Over HTTP a user name may itself be a token; over SSH it is part of the address."""
    if re.match(r"https?://", url, re.I):
        return re.sub(r"(?<=://)[^/]*@", "", url, count=1).partition("?")[0]
    return re.sub(r"(?<=://)([^/:@]*):[^/]*@", r"\1@", url, count=1)


def github_url(source: str) -> str:
    """Expand ``owner/name``, and leave a URL as it is."""
    match = GITHUB_NAME.fullmatch(source)
    return f"https://github.com/{match[1]}.git" if match else source


def name_from(location: str) -> str:
    last = re.split(r"[/:]", without_credentials(location).rstrip("/"))[-1]
    return unquote(last).removesuffix(".git")
