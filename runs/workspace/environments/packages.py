"""The packages that dependency files name, so that a person is told which a change adds."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from projects.repository.git import Repository
from runs.workspace.changes import file_at
from runs.workspace.manifests import manifests_among

MAX_BYTES = 1024 * 1024
STRUCTURED = ("package.json", "composer.json", "pyproject.toml", "Cargo.toml", "Pipfile")
PACKAGE_LIST = re.compile(
    r".*dependenc(ies|y-groups)|requires?|require-dev|(dev-)?packages|overrides|resolutions",
    re.IGNORECASE,
)
SOURCE_KEYS = {"version", "git", "path", "url", "workspace"}
# The line of a requirements file, a go.mod or a Gemfile, up to its comment.
REQUIREMENT = re.compile(r"^[ \t]*(?!--hash)([^\s#][^\n]*?)[ \t\\]*(?:[ \t]#.*)?$", re.MULTILINE)
LINES = {
    ".txt": REQUIREMENT,
    ".in": REQUIREMENT,
    "go.mod": re.compile(r"^(?:require|replace)?[ \t]+(\S+\.\S+ .*v\d\S*)", re.MULTILINE),
    "Gemfile": re.compile(r"^[ \t]*gem[ \t]+([^#\n]*[^#\s])", re.MULTILINE),
}


def changed_packages(
    repository: Repository, base: str, commit: str, paths: Iterable[str]
) -> tuple[list[str], list[str]]:
    """Those added and those removed, each with its version. Another version counts as both."""
    manifests = manifests_among(paths)
    before, after = (
        {package for path in manifests for package in _packages(repository, revision, path)}
        for revision in (base, commit)
    )
    return sorted(after - before), sorted(before - after)


def _packages(repository: Repository, commit: str, path: str) -> list[str]:
    """Empty for a file that is a program, such as setup.py, or is broken. Its diff still shows."""
    file = PurePosixPath(path)
    pattern = LINES.get(file.name) or LINES.get(file.suffix)
    if not (pattern or file.name in STRUCTURED):
        return []
    content = file_at(repository, commit, path, MAX_BYTES) or b""
    text = "\n".join(content.decode("utf-8-sig", errors="replace").splitlines())
    if pattern:
        return pattern.findall(text)
    try:
        return list(_listed(json.loads(text) if file.suffix == ".json" else tomllib.loads(text)))
    except (ValueError, RecursionError):
        return []


def _listed(table: object) -> Iterator[str]:
    for key, value in table.items() if isinstance(table, dict) else ():
        # Only Pipfile's `packages` are a table of others' packages. Elsewhere they are its own.
        is_own = key == "packages" and not (isinstance(value, dict) and "find" not in value)
        yield from _entries(value) if PACKAGE_LIST.fullmatch(key) and not is_own else _listed(value)


def _entries(value: object) -> Iterator[str]:
    """A list of requirements, a table of names and versions, or a table of such groups."""
    if isinstance(value, list):
        yield from (entry for entry in value if isinstance(entry, str))
    for name, wanted in value.items() if isinstance(value, dict) else ():
        if isinstance(wanted, str):
            yield f"{name} {wanted}"
        elif isinstance(wanted, dict) and (keys := sorted(SOURCE_KEYS & wanted.keys())):
            yield " ".join([name, *(str(wanted[key]) for key in keys)])
        else:
            yield from _entries(wanted)
