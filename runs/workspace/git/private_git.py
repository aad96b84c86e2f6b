"""The git directory that commands see: one commit's history, and nothing else of the user's.

The server's own git never reads it, so nothing that is committed there reaches a change except
through the files.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from projects.base.locks import hold
from projects.repository.git import WORK_BRANCH_PREFIX, Repository
from projects.repository.git.objects import pack_into, quoted
from projects.repository.git.repository import FALLBACK_IDENTITY
from runs.workspace import files

SHOWN = "agentweaver-commit"
"""Names the last commit whose history was put there. A directory without it is half made."""
INHERITED_SETTINGS = (
    *("core.autocrlf", "core.eol", "core.ignorecase", "core.precomposeunicode"),
    *FALLBACK_IDENTITY,
)
HISTORIES_KEPT = 20
MOST_PACKS = 50


@dataclass(frozen=True)
class History:
    """Packs of the user's own commits, which all the runs of a project share through hard links.

    Each folder holds exactly what one commit reaches. So a run never gets a commit of another
    branch, or one that was dropped from its own, and any folder can be deleted at any time.
    """

    repository: Repository
    path: Path

    def link_into(self, objects: Path, commit: str) -> list[str]:
        """Supply as much of the commit's history as is the user's, and name where that ends."""
        shared = commit if self._folder(commit).exists() else self._last_of_the_users(commit)
        if shared is None:
            return []
        self.path.mkdir(parents=True, exist_ok=True)
        with hold(self.path / "lock"):
            folder = self._folder(shared)
            if not folder.exists():
                self._add(shared)
            os.utime(folder)
            _link_packs(folder, objects)
        return [shared]

    def _last_of_the_users(self, commit: str) -> str | None:
        theirs = (f"--exclude={WORK_BRANCH_PREFIX}*", "--branches", "--remotes")
        fetched = "--glob=refs/agentweaver/github"
        ours = self.repository.git.text("rev-list", "--boundary", commit, "--not", *theirs, fetched)
        ends = (line[1:] for line in ours.split() if line.startswith("-"))
        return next(ends, None) if ours else commit

    def _add(self, commit: str) -> None:
        folders = sorted(self.path.glob("*-*"), key=lambda each: -each.stat().st_mtime_ns)
        earlier = next((folder for folder in folders if self._leads_to(folder, commit)), None)
        draft, known = self.path / "draft", []
        files.delete(draft)
        (draft / "pack").mkdir(parents=True)
        if earlier and len(list(earlier.glob("pack/*.pack"))) < MOST_PACKS:
            _link_packs(earlier, draft)
            known = [earlier.name.partition("-")[0]]
        pack_into(draft, self.repository, [commit], known)
        draft.rename(self._folder(commit))
        for folder in folders[HISTORIES_KEPT:]:
            files.delete(folder.rename(draft))  # No crash leaves half of it under its name.

    def _leads_to(self, folder: Path, commit: str) -> bool:
        tip = folder.name.partition("-")[0]
        query = ("merge-base", "--is-ancestor", tip, commit)
        is_current = folder == self._folder(tip)
        return is_current and not self.repository.git.run(*query, accept=(0, 1, 128)).returncode

    def _folder(self, commit: str) -> Path:
        """What a commit reaches changes when a shallow clone is deepened."""
        depth = hashlib.sha256(_shallow_commits(self.repository)).hexdigest()[:8]
        return self.path / f"{commit}-{depth}"


@dataclass(frozen=True)
class PrivateGit:
    """It lies beside the folder that it serves, as `FOLDER.git`."""

    history: History
    folder: Path
    branch: str | None = None

    @property
    def path(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}.git")

    @property
    def link(self) -> bytes:
        """The content of the folder's `.git` file."""
        return b"gitdir: %b\n" % os.fsencode(self.path)

    @property
    def is_made(self) -> bool:
        return (self.path / SHOWN).exists()

    @property
    def holds_side_work(self) -> bool:
        """A person has stashed or branched here, which the folder's files do not show."""
        if not self.is_made:
            return False
        refs = self.path / "refs"
        names = {str(ref.relative_to(refs)) for ref in refs.rglob("*") if ref.is_file()}
        with suppress(FileNotFoundError):
            packed = (self.path / "packed-refs").read_text(errors="replace")
            names.update(re.findall(r" refs/(\S+)$", packed, re.MULTILINE))
        return any(not name.startswith("tags/") for name in names - {f"heads/{self.branch}"})

    def show(self, commit: str, index: Path) -> None:
        """Put HEAD at `commit`, with a copy of the index that the server keeps for the folder."""
        if not self.is_made:
            self._make(commit)
        elif (shown := (self.path / SHOWN).read_text()) != commit:
            pack_into(self.path / "objects", self.history.repository, [commit], [shown])
        if self.branch:
            self._write(f"refs/heads/{self.branch}", f"{commit}\n")
        self._write("HEAD", f"ref: refs/heads/{self.branch}\n" if self.branch else f"{commit}\n")
        # With its time, by which git knows which entries it must check again.
        shutil.copy2(index, self.path / "draft")
        (self.path / "draft").replace(self.path / "index")
        self._write(SHOWN, commit)
        self.repair_link()

    def repair_link(self) -> None:
        """Put back the `.git` file, which not every sandbox can protect."""
        file = self.folder / ".git"
        plain = file.is_file() and not file.is_symlink() and file.stat().st_size == len(self.link)
        if not plain or file.read_bytes() != self.link:
            files.delete(file)
            file.write_bytes(self.link)

    def _make(self, commit: str) -> None:
        repository, objects = self.history.repository, self.path / "objects"
        files.delete(self.path)
        for name in ("objects/pack", "refs"):
            (self.path / name).mkdir(parents=True)
        known = self.history.link_into(objects, commit)
        listing = ("--format=%(objectname) %(refname)", f"--merged={commit}", "refs/tags")
        tags = repository.git.text("for-each-ref", *listing)
        tagged = {line.split(" ")[0] for line in tags.split("\n") if line}
        if wanted := {commit, *tagged} - {*known}:
            pack_into(objects, repository, wanted, known)
        if tags:
            self._write("packed-refs", f"{tags}\n")
        if shallow := _shallow_commits(repository):
            (self.path / "shallow").write_bytes(shallow)
        self._write("config", "".join(self._settings(is_sha256=len(commit) == 64)))

    def _settings(self, *, is_sha256: bool) -> Iterable[str]:
        theirs = self.history.repository.configured(*INHERITED_SETTINGS)
        settings = {
            "core.repositoryformatversion": "1" if is_sha256 else "0",
            **({"extensions.objectformat": "sha256"} if is_sha256 else {}),
            "core.hookspath": os.devnull,  # A person may run git among an agent's scripts.
            "core.trustctime": "false",  # We set files' times, which changes no content.
            **{key: values[-1] for key, values in theirs.items() if values[-1]},
        }
        for key, value in settings.items():
            section, _, name = key.partition(".")
            yield f"[{section}]\n\t{name} = {quoted(value)}\n"

    def _write(self, name: str, text: str) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / "draft").write_bytes(os.fsencode(text))
        (self.path / "draft").replace(self.path / name)


def _shallow_commits(repository: Repository) -> bytes:
    listing = repository.git_directory / "shallow"
    return listing.read_bytes() if listing.exists() else b""


def _link_packs(source: Path, target: Path) -> None:
    for file in (source / "pack").iterdir():
        (target / "pack" / file.name).hardlink_to(file)
