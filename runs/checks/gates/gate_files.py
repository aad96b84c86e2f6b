"""The files that decide how runs are gated. No step may change them."""

import os
import posixpath
import unicodedata
from functools import lru_cache
from pathlib import Path

from django.utils.functional import cached_property

from projects.models import Project
from projects.settings.schema import SETTINGS_PATH
from workflows.library.entries import DIRECTORY

GATE_FILES = (
    SETTINGS_PATH,
    DIRECTORY.as_posix(),
    ".agentweaver/review-policies",
    ".agentweaver/skills",
)
HISTORY = ".agentweaver/history"
"""The records of runs, which only the engine writes."""


class GateFiles:
    """Those of each project in the repository. Where one is a link, its target counts too."""

    def __init__(self, project: Project) -> None:
        self._project = project

    @cached_property
    def _paths(self) -> set[str]:
        root, folders = self._project.path.resolve(), self._project.folders_in_repository()
        names = [posixpath.join(folder, name) for folder in folders for name in GATE_FILES]
        places = [root / name for name in names]
        places += [child for place in places for child in place.glob("*")]
        targets = (Path(os.path.realpath(place)) for place in places)
        linked = (each.relative_to(root).as_posix() for each in targets if root in each.parents)
        histories = [posixpath.join(folder, HISTORY) for folder in folders]
        return {_folded(path) for path in (*names, *linked, *histories)}

    def __contains__(self, path: str) -> bool:
        """A file or link that takes the place of a directory above one is a change to it too."""
        name = _folded(path)
        return any(name.startswith(gate) or gate.startswith(name) for gate in self._paths)


@lru_cache(maxsize=1024)
def _folded(path: str) -> str:
    """The same for every spelling that some file system takes for the same path."""
    letters = unicodedata.normalize("NFKC", path).casefold()
    visible = "".join(each for each in letters if unicodedata.category(each) != "Cf")
    return "".join(f"{name.rstrip('. ')}/" for name in visible.split("/"))
