"""Moving commits out of the user's repository, into a small one of ours that builds on it."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from projects.repository.git import Git, Repository, lfs
from projects.repository.git.objects import pack_into, quoted
from projects.repository.git.refs import OBJECT_ID
from runs.workspace import files

SMALL_BYTES = 1_000_000
"""Work that takes no more room than this is not worth moving."""
LFS_STORE = ".git/lfs/objects"
LONGEST_POINTER = 200
_POINTER = re.compile(
    r"^(\w+)\nversion https://git-lfs\S+\noid sha256:([0-9a-f]{64})$", re.MULTILINE
)


@dataclass(frozen=True)
class Archive:
    """Hold the lock of the user's repository to `take` or `give_back`."""

    theirs: Repository
    path: Path

    def open(self) -> Repository | None:
        if not self.path.exists():
            return None
        _lean_on(self.path, self.theirs)  # Which may have moved since.
        return Repository(self.path)

    def take(self, refs: Mapping[str, str], base: str, since: float) -> bool:
        """Move the refs here with what they add to `base`, unless that is little. Safe to repeat.

        `since` is when their run began. No object that is older is deleted.
        """
        began = time.time()
        if not (ours := self.open() or self._copy(refs, base)):
            return False
        deletions = (f"delete {ref} {commit}" for ref, commit in refs.items())
        self.theirs.git.run("update-ref", "--stdin", stdin=_lines(deletions))
        added = _objects(ours, ours.git.text("rev-parse", "--all").split(), base)
        contents = self._lfs_contents(ours, added)
        for name in self._unused(set(added), since):
            for file in filter(None, (self._loose(name), contents.get(name))):
                with suppress(FileNotFoundError):
                    # Git touches an object when someone stores the same content again.
                    if since <= file.stat().st_mtime < began:
                        file.unlink()
        return True

    def give_back(self, commit: str) -> None:
        """Copy a commit to the user's repository, as loose objects that can be taken again."""
        ours = self.open()
        if ours is None or not ours.has_commit(commit):
            return
        git = Git(
            self.theirs.path, {"fetch.unpackLimit": str(2**31 - 1)}, self.theirs.git.environment
        )
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        git.run("fetch", *options, "--", str(self.path), commit)
        store = lfs.store_of(self.theirs)
        for file in (self.path / LFS_STORE).glob("*/*/*"):
            _copy_file(file, store / lfs.place_of(file.name))

    def _copy(self, refs: Mapping[str, str], base: str) -> Repository | None:
        # A branch's log also has the commits that were undone.
        logged = self.theirs.git.text("rev-list", "--walk-reflogs", "--stdin", stdin=_lines(refs))
        refs = {**refs, **{f"refs/agentweaver/logged/{each}": each for each in logged.split()}}
        added = _objects(self.theirs, refs.values(), base)
        contents = self._lfs_contents(self.theirs, added).values()
        if sum(added.values()) + sum(file.stat().st_size for file in contents) <= SMALL_BYTES:
            return None
        draft = self.path.with_suffix(".draft")
        files.delete(draft)
        object_format = f"--object-format={'sha256' if len(base) == 64 else 'sha1'}"
        Git(Path("/")).run("init", "--quiet", "--template=", object_format, "--", str(draft))
        pack_into(draft / ".git/objects", self.theirs, refs.values(), [base])
        _lean_on(draft, self.theirs)
        if (shallow := self.theirs.git_directory / "shallow").exists():
            shutil.copyfile(shallow, draft / ".git/shallow")
        Repository(draft).set_refs(refs)
        for file in contents:
            _copy_file(file, draft / LFS_STORE / lfs.place_of(file.name))
        return Repository(draft.rename(self.path))

    def _lfs_contents(self, holder: Repository, sizes: Mapping[str, int]) -> dict[str, Path]:
        """For each of the objects that is an LFS pointer, the user's file that it points to."""
        short = _lines(name for name, size in sizes.items() if size <= LONGEST_POINTER)
        listing = holder.git.run("cat-file", "--batch=%(objectname)", stdin=short).stdout
        store, found = lfs.store_of(self.theirs), _POINTER.findall(listing.decode(errors="replace"))
        places = {name: store / lfs.place_of(content) for name, content in found if name in sizes}
        return {name: file for name, file in places.items() if file.exists()}

    def _unused(self, objects: set[str], since: float) -> set[str]:
        """Those that no ref, log or index leads to, nor a commit that the user dropped before."""
        git = self.theirs.git
        rows = (line.partition(" ") for line in git.text("prune", "--dry-run").split("\n"))
        unreachable = {name: kind for name, _, kind in rows if OBJECT_ID.fullmatch(name)}
        dropped = [
            name
            for name, kind in unreachable.items()
            if kind == "commit" and self._loose(name).stat().st_mtime < since
        ]
        walk = ("--objects", "--no-object-names", "--missing=allow-any", "--stdin")
        theirs = git.text("rev-list", *walk, "--not", "--all", stdin=_lines(dropped)).split()
        return (objects & unreachable.keys()) - {*theirs}

    def _loose(self, object_id: str) -> Path:
        return self.theirs.git_directory / "objects" / object_id[:2] / object_id[2:]


def _objects(repository: Repository, tips: Iterable[str], base: str) -> dict[str, int]:
    """The size of each object that `tips` add to `base`."""
    walk = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin")
    names = repository.git.text(*walk, stdin=_lines([*tips, f"^{base}"])).split()
    sizes = repository.git.text("cat-file", "--batch-check=%(objectsize)", stdin=_lines(names))
    return dict(zip(names, map(int, sizes.split()), strict=True))


def _lean_on(path: Path, theirs: Repository) -> None:
    listing = path / ".git/objects/info/alternates"
    line = os.fsencode(f"{quoted(str(theirs.git_directory / 'objects'))}\n")
    if not listing.exists() or listing.read_bytes() != line:
        listing.write_bytes(line)


def _copy_file(source: Path, target: Path) -> None:
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        Path(shutil.copyfile(source, target.with_suffix(".draft"))).rename(target)


def _lines(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
