"""Object directories outside a repository."""

import re
from collections.abc import Iterable
from pathlib import Path

from projects.repository.git.repository import Repository


def quoted(text: str) -> str:
    """A value for a config file, or an entry of a list of object directories."""
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n"))


def writing_to(objects: Path, repository: Repository) -> dict[str, str]:
    """The variables under which git reads the repository, and writes to `objects` instead."""
    return {
        "GIT_OBJECT_DIRECTORY": str(objects),
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted(str(repository.git_directory / "objects")),
    }


def pack_into(
    objects: Path, repository: Repository, wanted: Iterable[str], known: Iterable[str]
) -> None:
    """Copy what `wanted` reach, less the history of `known`."""
    revisions = "".join([*(f"{each}\n" for each in wanted), *(f"^{each}\n" for each in known)])
    # It reuses the deltas that exist and looks for no more. A partial clone fetches nothing.
    options = ("--delta-base-offset", "--window=0", "--missing=allow-promisor", "--non-empty")
    repository.git.with_environment(**writing_to(objects, repository)).run(
        "pack-objects", "--quiet", "--revs", *options, str(objects / "pack/pack"),
        stdin=revisions.encode(),
    )  # fmt: skip
