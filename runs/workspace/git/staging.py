"""Deciding which of a worktree's changes can be saved, and putting those in the index."""

import filecmp
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from projects.repository.git.command import join_records
from runs.wording import named_paths
from runs.workspace import files
from runs.workspace.git.checking_out import Folder
from runs.workspace.git.filters import FilterFailed, by_filter, encrypts, filter_rules

MOST_ADDED_BYTES = 250_000_000
SMALLEST_FILE_BYTES = 4096  # What an object takes on disk.
ADDED = "agentweaver-added"
"""Beside the index: how many bytes have been saved from this worktree so far."""
ATTRIBUTES, LFS_SETTINGS = ".gitattributes", ".lfsconfig"

CHOOSES_FILTER = (
    "Only a person's own commit to the target branch can change which files go through a git "
    "filter, or where Git LFS keeps them."
)
DECRYPTED = "A file that is stored encrypted would be stored in the clear under another name."
IN_SUBMODULE = "A submodule is another repository, and no change inside it can land here."
IN_THE_WAY = "A file that cannot be saved has that place."


class Objection(NamedTuple):
    code: str
    message: str


class Staging:
    """What it turns down stays as it is, both among the files and in the index."""

    def __init__(self, folder: Folder) -> None:
        self.folder, self.contents, self.root = folder, folder.contents, folder.git.directory
        self._reasons: dict[str, str] = {}
        self._code = "file_cannot_land"

    def stage(self) -> Objection | None:
        """Make the index equal to the files. `git add` would run nested repositories' filters."""
        state = self.contents.state()
        # Git does not look into a nested repository that has taken the place of a tracked file.
        replaced = [path for path in state.gone if files.is_directory(self.root, path)]
        self.contents.unstage([path for path in replaced if not _configures_filters(path)])
        written = state.changed + self.contents.new_files()
        self._refuse(self.folder.edits_in(state.submodules), IN_SUBMODULE)
        self._refuse(filter(self._chooses_filter, [*written, *state.gone]), CHOOSES_FILTER)
        if written:
            self._save(written, state.tracked)
        self.contents.unstage(self._accepted(state.gone))
        return self._objection()

    def _save(self, written: list[str], tracked: list[str]) -> None:
        everything = {*tracked, *written}
        filters = self.folder.filters.saved(everything)
        if CHOOSES_FILTER in self._reasons.values():  # Those files were never meant to be plain.
            meant = self.folder.filters.written(written)
            self._refuse([path for path in meant if path not in filters], CHOOSES_FILTER)
        encrypted = {path: name for path, name in filters.items() if encrypts(name)}
        self._refuse_decrypted([path for path in written if path not in encrypted], encrypted)
        self._refuse(self._clashing(written), IN_THE_WAY)
        self._refuse_excess(self._accepted(written))
        for name, paths in by_filter(self._accepted(written), filters).items():
            try:
                self.folder.filters.require_unchanged(everything, filters)
                self.folder.filters.clean(name, paths)
            except FilterFailed as failure:
                self._refuse(paths, str(failure))
        self.contents.stage([path for path in self._accepted(written) if path not in filters])

    def _chooses_filter(self, path: str) -> bool:
        if not _configures_filters(path):
            return False
        if path == LFS_SETTINGS:
            return True
        saved = self.folder.git.run("cat-file", "blob", f":0:{path}", accept=(0, 128)).stdout
        file, written = self.root / path, b""
        if files.is_stored_as_file(self.root, path):
            written = bytes(file.readlink()) if file.is_symlink() else file.read_bytes()
        return filter_rules(written) != filter_rules(saved)

    def _refuse_decrypted(self, plain: list[str], encrypted: dict[str, str]) -> None:
        """Moving or copying a file is how it most often slips from under its filter."""
        if not encrypted:
            return
        by_size = defaultdict(list)
        for path in plain:
            if not (file := self.root / path).is_symlink() and (size := file.stat().st_size):
                by_size[size].append(path)
        for source, name in encrypted.items() if by_size else ():
            if files.is_stored_as_file(self.root, source):
                alike = by_size.get((self.root / source).lstat().st_size, [])
                same = [p for p in alike if filecmp.cmp(self.root / source, self.root / p, False)]
                self._refuse(same, DECRYPTED)
            elif content := self.folder.filters.content(name, source):
                alike = by_size.get(len(content), [])
                if same := [path for path in alike if (self.root / path).read_bytes() == content]:
                    self._refuse([*same, source], DECRYPTED)

    def _clashing(self, written: list[str]) -> list[str]:
        """Staging a file drops whatever the index has above or below it."""
        above = {str(parent) for path in self._reasons for parent in PurePosixPath(path).parents}
        return [
            path
            for path in (written if self._reasons else ())
            if path in above or any(str(p) in self._reasons for p in PurePosixPath(path).parents)
        ]

    def _refuse_excess(self, written: list[str]) -> None:
        """Turn down the largest files until the rest fit, before any of them is stored."""
        record = self.folder.index.with_name(ADDED)
        added = int(record.read_text() or 0) if record.exists() else 0
        sizes = {p: max((self.root / p).lstat().st_size, SMALLEST_FILE_BYTES) for p in written}
        if added + sum(sizes.values()) > MOST_ADDED_BYTES:
            sizes = {path: sizes[path] for path in self._not_stored_yet(written)}
        total, excess, ascending = (
            added + sum(sizes.values()),
            [],
            sorted(sizes, key=sizes.__getitem__),
        )
        while total > MOST_ADDED_BYTES and ascending:
            excess.append(ascending.pop())
            total -= sizes[excess[-1]]
        if excess:
            self._code = "change_too_large"
            self._refuse(
                excess,
                f"A run may add {MOST_ADDED_BYTES / 1e6:g} MB to the repository in all, and this "
                f"one has added {added / 1e6:.0f} MB before. Keep generated and downloaded files "
                "out of the change: delete them, or list them in `.gitignore`.",
            )
        record.write_text(str(total))

    def _not_stored_yet(self, paths: list[str]) -> list[str]:
        """A file that was only moved adds nothing."""
        with TemporaryDirectory() as scratch:
            git = self.folder.git.with_environment(GIT_INDEX_FILE=str(Path(scratch, "index")))
            options = ("--add", "--info-only", "-z", "--stdin")
            git.run("update-index", *options, stdin=join_records(paths))
            listing = git.records("ls-files", "-z", "--format=%(objectname) %(path)")
        pairs = [record.split(" ", 1) for record in listing]
        asked = "".join(f"{blob}\n" for blob, _ in pairs).encode()
        answers = git.text("cat-file", "--batch-check", stdin=asked).split("\n")
        missing = {answer.split()[0] for answer in answers if answer.endswith(" missing")}
        return [path for blob, path in pairs if blob in missing]

    def _refuse(self, paths: Iterable[str], reason: str) -> None:
        for path in paths:
            self._reasons.setdefault(path, reason)

    def _accepted(self, paths: list[str]) -> list[str]:
        return [path for path in paths if path not in self._reasons]

    def _objection(self) -> Objection | None:
        groups = defaultdict(list)
        for path, reason in self._reasons.items():
            groups[reason].append(path)
        said = [f"{named_paths(paths)} could not be saved. {why}" for why, paths in groups.items()]
        return Objection(self._code, "\n\n".join(said)) if said else None


def _configures_filters(path: str) -> bool:
    return path == LFS_SETTINGS or path.rpartition("/")[2].lower() == ATTRIBUTES
