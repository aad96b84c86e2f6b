"""The data directory: database, secret key, worktrees and caches."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def open_home() -> Path:
    """Return the data directory, creating it for its owner's eyes only."""
    chosen = os.environ.get("AGENTWEAVER_HOME")
    home = Path(chosen).expanduser().resolve() if chosen else user_data_path("agentweaver")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def secret_key(home: Path) -> str:
    """Return this installation's key, generating it on first use."""
    path = home / "secret_key"
    with FileLock(home / "secret_key.lock"):
        if not path.exists():
            draft = path.with_suffix(".new")
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50))
            draft.rename(path)
    return path.read_text().strip()
