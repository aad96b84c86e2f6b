"""The text that a repository wants its pull requests to begin from."""

import re
from functools import lru_cache
from pathlib import Path

from projects.repository.git import Repository
from runs.workspace.changes import file_at

FOLDERS = (".forgejo/", ".gitea/", ".github/", "", "docs/")
MAX_BYTES = 8000

_NAME = re.compile(r"pull_request_template(\.md|\.txt)?", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)


@lru_cache(maxsize=32)
def template_at(checkout: Path, commit: str) -> str:
    """Empty if there is none. Only a person's commit is asked, so no agent can write it."""
    repository = Repository(checkout)
    entries = repository.git.ls_tree(commit, "--", *(folder or "." for folder in FOLDERS))
    for folder in FOLDERS:
        for path, entry in entries.items():
            is_named = path.startswith(folder) and _NAME.fullmatch(path.removeprefix(folder))
            if is_named and entry.mode.startswith("100"):
                content = file_at(repository, commit, path, MAX_BYTES) or b""
                lines = content.decode("utf-8-sig", errors="replace").splitlines()
                return _FRONT_MATTER.sub("", "\n".join(map(str.rstrip, lines))).strip()
    return ""


def without_comments(text: str) -> str:
    """They tell the author what to write, and are not for readers."""
    return re.sub(r"\n{3,}", "\n\n", _COMMENT.sub("", text)).strip()
