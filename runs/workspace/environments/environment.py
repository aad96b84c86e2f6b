"""One environment on disk. It is never written again, and no command can reach it."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from projects.repository.files import replace_file
from runs.workspace import files
from runs.workspace.environments.inputs import Inputs
from runs.workspace.environments.moving import copy_whole, replace_in
from runs.workspace.git.trees import Listing
from runs.workspace.sandbox.environment import cache_beside

RECORD = "environment.json"
FILES, CACHE = "files", "cache"


@dataclass(frozen=True)
class Environment:
    folder: Path
    """It holds `FILES`, which go into the tree, and `CACHE`, which goes beside it."""
    inputs: Inputs | None
    """None if no command ran, so that it suits any commit."""
    only_on: str
    """If what setup read could not be seen, the base commit of the runs that may use it."""
    built_as: str
    """The name of the folder that setup ran in."""
    began_at: float
    ended_at: float
    entries: Sequence[str]
    holding_path: Sequence[str] = ()

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = json.loads((folder / RECORD).read_text())
        inputs = saved["inputs"] and Inputs(**saved["inputs"])
        return cls(**saved | {"folder": folder, "inputs": inputs})

    def save(self) -> None:
        replace_file(self.folder / RECORD, json.dumps(asdict(self) | {"folder": None}).encode())

    def copy_to(self, place: Path, tracked: Listing) -> list[str]:
        """Add a fresh copy to a commit's files, which win any clash. Returns the paths added."""
        added = [name for name in self.entries if _is_free(place, name)]
        for name in added:
            copy_whole(self.folder / FILES / name, place / name)
        files.delete(cache_beside(place))
        copy_whole(self.folder / CACHE, cache_beside(place))

        roots, copied = {FILES: place, CACHE: cache_beside(place)}, {*added}
        for part, _, name in (path.partition("/") for path in self.holding_path):
            if part == CACHE or not copied.isdisjoint(map(str, Path(name, "file").parents)):
                replace_in(roots[part] / name, self.built_as.encode(), place.name.encode())
        if self.inputs:
            self._date(place, tracked, self.inputs)
        return added

    def _date(self, place: Path, tracked: Listing, inputs: Inputs) -> None:
        """Have make and its like rebuild what setup built from another version, and no more."""
        for name, entry in tracked.items():
            with suppress(FileNotFoundError, NotADirectoryError):
                if inputs.files.get(name) == entry:
                    os.utime(place / name, (self.began_at, self.began_at), follow_symlinks=False)
                elif (place / name).lstat().st_mtime <= self.ended_at:
                    os.utime(place / name, follow_symlinks=False)


def _is_free(place: Path, name: str) -> bool:
    """Nothing is there, and no file or link stands in place of a folder on the way."""
    parents = (place / parent for parent in Path(name).parents[:-1])
    return not os.path.lexists(place / name) and not any(
        parent.is_symlink() or parent.is_file() for parent in parents
    )
