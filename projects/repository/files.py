"""Reaching and replacing a file in a project's checkout."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from projects.refusals import Conflict


def replace_file(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never half of either. The mode is kept."""
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o644
    with NamedTemporaryFile(dir=path.parent, prefix=".draft-", delete=False) as file:
        draft = Path(file.name)
        try:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            draft.chmod(mode)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def unlinked(root: Path, relative: Path) -> Path:
    """The path below the root. Raises ``OSError`` if the way there has a symbolic link."""
    for part in (relative, *relative.parents[:-1]):
        if (root / part).is_symlink():
            raise OSError(f"{part.name} is a symbolic link")
    return root / relative


def write_below(root: Path, relative: Path, content: bytes) -> None:
    path = unlinked(root, relative)
    # Not `parents=True`, which would make a repository that has gone missing look present.
    for folder in reversed(relative.parents[:-1]):
        (root / folder).mkdir(exist_ok=True)
    replace_file(path, content)


@contextmanager
def changing(subject: str, code: str) -> Iterator[None]:
    """Turn an ``OSError`` into a refusal with this code."""
    try:
        yield
    except OSError as error:
        raise Conflict(code, f"{subject} cannot be changed: {error.strerror or error}.") from error
