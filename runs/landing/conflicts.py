"""What a merge with the target leaves in conflict, and whether any of that is still there."""

import re
from collections.abc import Iterable, Mapping

from projects.repository.git import Repository
from runs.models import Run
from runs.wording import excerpt, fenced_excerpt
from runs.workspace.changes import added_lines, changed_files, file_at
from runs.workspace.git.merging import CHANGE, TARGET

BYTES_READ = 16 * 1024 * 1024
ACCOUNT_CHARACTERS = 8000

_LABEL = rf"(?:{TARGET}|{CHANGE})-0-g[0-9a-f]{{12}}"
_LABELLED_MARKER = re.compile(rf"[ \t]*(?:<+|>+) {_LABEL}")
_SET_ASIDE = re.compile(rf"~{_LABEL}$")
_OPENING = re.compile(rf"^<{{7}} {_LABEL}".encode(), re.MULTILINE)
_ANY_MARKER = re.compile(rb"^(?:(?:<{7}|>{7})(?: .*)?|={7})\r?$", re.MULTILINE)


def describe(run: Run, paths: Iterable[str], account: str, change: str, target: str = "") -> str:
    """For the agent that resolves them. ``change`` and ``target`` name the two sides."""
    files = "\n".join(f"- `{run.project.from_folder(path)}`" for path in paths)
    return (
        f"These files are in conflict:\n\n{excerpt(files, ACCOUNT_CHARACTERS)}\n\n"
        f"{fenced_excerpt(account, ACCOUNT_CHARACTERS)}\n\n"
        f"In the markers, `{TARGET}` is {target or run.target_branch} and `{CHANGE}` is {change}. "
        "A binary or deleted file has no markers."
    )


def lookalikes(repository: Repository, tree: str, paths: Iterable[str]) -> dict[str, int]:
    """For each file of a fresh conflict, how many lines, such as underlines, pass for markers."""
    counts = {}
    for path in paths:
        content = _read(repository, tree, path)
        counts[path] = len(_ANY_MARKER.findall(content)) - 3 * len(_OPENING.findall(content))
    return counts


def unresolved(
    repository: Repository, base: str, head: str, conflicts: Mapping[str, int]
) -> list[str]:
    """Files that hold a marker, and those that git set aside. `conflicts` is from `lookalikes`.

    A labelled marker is found wherever it was moved to, and a bare one in a file that conflicted.
    """
    lines = added_lines(repository, base, head)
    found = {path for path, _, text in lines if _LABELLED_MARKER.match(text)}
    for file in changed_files(repository, base, head):
        if file.status != "deleted" and _SET_ASIDE.search(file.path):
            found.add(file.path)
        elif file.path in conflicts:
            markers = _ANY_MARKER.findall(_read(repository, head, file.path))
            if len(markers) > conflicts[file.path]:
                found.add(file.path)
    return sorted(found)


def _read(repository: Repository, tree: str, path: str) -> bytes:
    return file_at(repository, tree, path, BYTES_READ) or b""
