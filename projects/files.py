"""Reaching and replacing a file in a project's checkout."""

import os
import stat
from pathlib import Path
from tempfile import NamedTemporaryFile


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
