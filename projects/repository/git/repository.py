"""A repository with a checkout: opening, creating, cloning, and what its branches hold."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Self

from django.utils.functional import cached_property

from projects.base.locks import hold, is_held
from projects.refusals import Conflict, Refusal
from projects.repository.git import lfs
from projects.repository.git.command import (
    TIME_LIMIT_SECONDS,
    Git,
    GitError,
    mask_credentials,
    printable,
)
from projects.repository.git.leftovers import clearing_leftovers
from projects.repository.git.refs import OBJECT_ID, AskGit, read_ref

WORK_BRANCH_PREFIX = "agentweaver/"
"""What the name of every branch that a run makes begins with."""
FALLBACK_IDENTITY = {"user.name": "Agentweaver", "user.email": "agentweaver@localhost"}

# Neither a user nor a host may start with a dash, which ssh would read as an option.
CLONE_URL = re.compile(
    r"""
      (?:https?|ssh|git):// (?:\w[^/\s]*@)? [\w\[][^/@\s]* (?:/\S*)?
    | file:///[^\n]+
    | (?:\w[\w.-]*@)? \w[\w.-]* : (?![:-]|//) \S+
    """,
    re.VERBOSE,
)
LONGEST_URL = 2000
LARGE_INDEX_BYTES = 100_000  # About a thousand files.
SIGNING_SECONDS = 60  # Time enough to touch a hardware key.


class SigningFailed(GitError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"Your git configuration asks for signed commits, and signing failed. {reason}\n\n"
            "Agentweaver cannot type a passphrase. Unlock the key in gpg-agent or ssh-agent, "
            "or correct `user.signingKey`, and try again.",
            "signing_failed",
        )


class Repository:
    """A repository, named by the top level of its checkout. It holds no process or file open."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).absolute()
        # If the repository vanishes, git must fail and not find one that encloses it.
        self.git = Git(self.path, environment={"GIT_CEILING_DIRECTORIES": str(self.path.parent)})

    @classmethod
    def open(cls, path: Path | str) -> Self:
        """Open the repository that contains `path`."""
        try:
            return cls(Git(Path(path).absolute()).text("rev-parse", "--show-toplevel"))
        except GitError as error:
            if error.code != "git_failed":
                raise
            reason = error.message.partition("fatal: ")[2] or error.message
            if "work tree" in reason:
                reason = "it is a bare repository or a .git directory. Use a clone of it."
            message = f"{path} is not the checkout of a git repository: {reason}"
            raise Refusal("not_a_repository", message) from None

    @classmethod
    def init(cls, path: Path | str, branch: str = "main") -> Self:
        """Create a repository with no commits."""
        path = Path(path).absolute()
        Git(Path("/")).text("init", "--quiet", f"--initial-branch={branch}", "--", str(path))
        return cls.open(path)

    @classmethod
    def clone(
        cls,
        url: str,
        path: Path | str,
        timeout: float = TIME_LIMIT_SECONDS,
        environment: Mapping[str, str] | None = None,
    ) -> Self:
        """Clone `url` into a new or empty directory. A failure leaves nothing behind."""
        url, path = url.strip(), Path(path).absolute()
        if len(url) > LONGEST_URL or not CLONE_URL.fullmatch(url):
            raise Refusal(
                "invalid_git_url",
                "That is not a git URL. It must start with https://, http://, ssh://, git:// or "
                "file://, or have the form user@host:path.",
            )
        existed = path.exists()
        try:
            git = Git(Path("/"), environment=environment or {})
            git.run("clone", "--quiet", "--", url, str(path), timeout=timeout)
        except GitError as error:
            if not existed:
                shutil.rmtree(path, ignore_errors=True)
            message = f"Could not clone {mask_credentials(url)}. {error.message}"
            raise GitError(message, "clone_failed") from None
        return cls.open(path)

    @cached_property
    def git_directory(self) -> Path:
        """The directory of objects and refs, which all worktrees share."""
        usual = self.path / ".git"
        if (usual / "objects").is_dir() and not (usual / "commondir").exists():
            return usual.resolve()
        return Path(self.git.text("rev-parse", "--path-format=absolute", "--git-common-dir"))

    @property
    def is_large(self) -> bool:
        """Whether a checkout of it takes long enough to be felt."""
        index = self.git_directory / "index"
        return index.exists() and index.stat().st_size > LARGE_INDEX_BYTES

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Hold this to change refs or worktrees, so that a crash meanwhile is cleared up after."""
        if is_held(path := self.git_directory / "agentweaver.lock"):
            yield
            return
        with hold(path), clearing_leftovers(self.git_directory):
            yield

    def set_refs(self, commits: Mapping[str, str]) -> None:
        """Point refs of our own at commits, all or none."""
        updates = "".join(f"update {ref} {commit}\n" for ref, commit in commits.items())
        with self.lock():
            self.git.run("update-ref", "--stdin", stdin=updates.encode())

    def current_branch(self) -> str | None:
        """The branch that is checked out, even before its first commit; None when detached."""
        ref = self.git.optional("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def require_branch(self) -> str:
        if branch := self.current_branch():
            return branch
        message = f"{self.path} is not on a branch. Run `git switch BRANCH` there first."
        raise Refusal("detached_head", message)

    def branches(self) -> list[str]:
        listing = self.git.text("for-each-ref", "--format=%(refname:strip=2)", "refs/heads")
        return listing.split("\n") if listing else []

    def is_branch_name(self, name: str) -> bool:
        """Whether a branch could have this name, and git would take it for nothing else."""
        is_plain = len(name) <= 255 and name != "HEAD" and not name.startswith(("refs/", "-"))
        return is_plain and self.git.optional("check-ref-format", f"refs/heads/{name}") is not None

    def tip(self, branch: str) -> str | None:
        """The branch's last commit; None if it has none or does not exist."""
        return self.target_of(f"refs/heads/{branch}")

    def target_of(self, ref: str) -> str | None:
        with suppress(AskGit):
            return read_ref(self.git_directory, ref)
        # for-each-ref reads no revision syntax, but it does match prefixes and globs.
        listing = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", ref)
        return dict(line.split(" ") for line in listing.split("\n") if line).get(ref)

    def tree_of(self, commit: str) -> str:
        return self.resolve(commit, "tree")

    def tree_of_tip(self, commit: str) -> str:
        """For a commit just read from a ref: unlike `tree_of`, it does not prove that it exists."""
        return _tree_of(self.path, commit)

    def id_of(self, revision: str) -> str:
        """Like `resolve`, for a command that fails by itself if there is no such object."""
        return revision if OBJECT_ID.fullmatch(revision) else self.resolve(revision)

    def resolve(self, revision: str, kind: str = "commit") -> str:
        """The id of the commit or tree that `revision` names, safe to pass as an argument."""
        found = self.git.optional(
            "rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{{kind}}}"
        )
        if found is None:
            raise GitError(f"{revision} names no {kind} in {self.path}.", "unknown_revision")
        return found

    def files_in(self, commit: str) -> list[str]:
        return self.git.records("ls-tree", "-r", "-z", "--name-only", self.id_of(commit))

    def is_in_submodule(self, folder: str) -> bool:
        """Whether it is, or lies in, a submodule or a repository that is nested in this one."""
        ways = [way.as_posix() for way in Path(folder, "_").parents[:-1]]
        modes = self.git.records("ls-files", "-z", "--format=%(objectmode) %(path)")
        return any(f"160000 {way}" in modes or (self.path / way / ".git").exists() for way in ways)

    def ignores_folder(self, folder: str) -> bool:
        """Whether it holds files, and git would take none of them."""
        listed = self.git.records("ls-files", "-z", "-co", "--exclude-standard", "--", folder)
        return not listed and any((self.path / folder).iterdir())

    def has_commit(self, commit: str) -> bool:
        name = f"{commit}^{{commit}}"
        return bool(self.git.optional("rev-parse", "--quiet", "--verify", "--end-of-options", name))

    def is_ancestor(self, commit: str, descendant: str) -> bool:
        """Whether `descendant` is `commit` or comes after it."""
        pair = self.resolve(commit), self.resolve(descendant)
        return self.git.optional("merge-base", "--is-ancestor", *pair) is not None

    def uncommitted_paths(self) -> list[str]:
        """Staged, unstaged and untracked files; ignored ones do not count."""
        entries = self.git.records("status", "--porcelain", "-z", "--no-renames", "-uall")
        return sorted({printable(entry[3:]) for entry in entries})

    def configured(self, *keys: str) -> dict[str, list[str]]:
        """The values of those lower-case keys that are set, with the one in force last."""
        pattern = f"^({'|'.join(map(re.escape, keys))})$"
        found: dict[str, list[str]] = {}
        listing = self.git.optional("config", "-z", "--get-regexp", pattern) or ""
        for record in listing.split("\0")[:-1]:
            key, _, value = record.partition("\n")
            found.setdefault(key, []).append(value)
        return found

    def commit_tree(self, tree: str, parents: list[str], message: str) -> str:
        """Write an unsigned commit for our own use, and move no ref."""
        return self._commit(tree, parents, message, "--no-gpg-sign")

    def commit_to_publish(self, tree: str, parents: list[str], message: str) -> str:
        """Write a commit for a user's branch or a forge, signed if their git signs commits."""
        try:
            signs = self.git.optional("config", "--type=bool", "commit.gpgSign") == "true"
            if signs:  # `commit-tree` does not read that setting.
                return self._commit(tree, parents, message, "--gpg-sign", SIGNING_SECONDS)
        except GitError as error:
            raise SigningFailed(error.message) from None
        return self.commit_tree(tree, parents, message)

    def _commit(
        self,
        tree: str,
        parents: list[str],
        message: str,
        signing: str,
        timeout: float = TIME_LIMIT_SECONDS,
    ) -> str:
        """It bears the owner's identity, if git knows one."""
        known = self.configured(*FALLBACK_IDENTITY)
        identity = {key: known.get(key, [""])[-1] or v for key, v in FALLBACK_IDENTITY.items()}
        # Or gpg would ask for a passphrase on the terminal that started the server.
        git = Git(self.path, identity, self.git.environment).with_environment(GPG_TTY="")
        done = git.run(
            "commit-tree",
            signing,
            *(part for parent in parents for part in ("-p", parent)),
            tree,
            stdin=message.replace("\0", "").strip().encode(errors="replace") + b"\n",
            timeout=timeout,
        )
        return done.stdout.decode().strip()

    def create_first_commit(self, branch: str) -> str:
        """Start `branch` with an empty commit. Staged and untracked files stay as they are."""
        with self.lock():
            if self.tip(branch):
                raise Conflict("branch_has_commits", f"The branch {branch} already has commits.")
            commit = self.commit_to_publish(self.git.text("mktree"), [], "Start the repository")
            self.git.run("update-ref", f"refs/heads/{branch}", commit, "")
        return commit

    def commit_files(self, files: dict[str, str], message: str) -> str:
        """Write and commit files, with all that is staged: only for a repository we just made."""
        targets = {name: (self.path / name).resolve() for name in files}
        for name, target in targets.items():
            if not target.is_relative_to(self.path.resolve()) or ".git" in name.lower().split("/"):
                raise Refusal("invalid_path", f"{name} is not a path inside the repository.")
        with self.lock():
            for name, target in targets.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(files[name], encoding="utf-8")
            self.git.run("add", "--force", "--", *files)
            parent = self.git.optional("rev-parse", "--quiet", "--verify", "HEAD")
            tree = self.git.text("write-tree")
            commit = self.commit_to_publish(tree, [parent] if parent else [], message)
            self.git.run("update-ref", "HEAD", commit, parent or "")
        return commit

    def push(self, branch: str, environment: Mapping[str, str] | None = None) -> None:
        """Push `branch` to the same name on `origin`, never by force."""
        if self.tip(branch) is None:
            raise GitError(f"There is no branch {branch} to push.", "unknown_revision")
        if self.git.optional("config", "remote.origin.url") is None:
            raise GitError("The repository has no remote named origin.", "no_remote")
        git = self.git.with_environment(**environment or {})
        if lfs.has_files(self):
            git.run("lfs", "push", "origin", f"refs/heads/{branch}")
        git.run("push", "--quiet", "origin", f"refs/heads/{branch}:refs/heads/{branch}")


@lru_cache(maxsize=1024)
def _tree_of(path: Path, commit: str) -> str:
    return Repository(path).tree_of(commit)
