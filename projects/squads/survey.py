"""What a repository's committed files and history say about the work, in a bounded form."""

import re
from collections import Counter
from pathlib import PurePosixPath

from projects.git import Repository
from projects.git.command import printable
from projects.models import Project
from projects.refusals import Unprocessable
from projects.secrets.masking import mask
from projects.secrets.stored import known_secrets

MAX_PATHS = 200
MAX_COMMITS = 40
MAX_EXCERPTS = 6
MAX_FILE_BYTES = 256 * 1024
EXCERPT_CHARACTERS = 3000
SECTION_CHARACTERS = 12_000
TELLING = re.compile(
    r"readme(\.\w+)?|package\.json|pyproject\.toml|cargo\.toml|go\.mod|pom\.xml|gemfile|mkdocs\.yml",
    re.IGNORECASE,
)


def survey(project: Project) -> dict[str, str]:
    """Text by title. Only what is committed is read, so an ignored secret stays at home."""
    repository = Repository(project.path)
    tip = repository.tip(project.default_branch)
    entries = repository.git.ls_tree("-r", "--long", tip) if tip else {}
    if not tip or not entries:
        raise Unprocessable(
            "nothing_to_analyse",
            f"The branch {project.default_branch} has no files. Describe a goal instead.",
        )
    files = {printable(path): entry for path, entry in entries.items()}
    kinds = Counter(PurePosixPath(path).suffix.lower() or "(none)" for path in files)
    shallow_first = sorted(files, key=lambda path: path.count("/"))
    log = repository.git.run("log", "--no-show-signature", f"-{MAX_COMMITS}", "--format=%s", tip)
    sections = {
        "file counts by type": "\n".join(f"{kind}: {n}" for kind, n in kinds.most_common(20)),
        "paths nearest the top": "\n".join(shallow_first[:MAX_PATHS]),
        "latest commits": log.stdout.decode(errors="replace"),
    }
    secrets = known_secrets()
    for path in list(filter(TELLING.fullmatch, files))[:MAX_EXCERPTS]:
        _, _, blob, size = files[path]
        if size is not None and size <= MAX_FILE_BYTES:
            content = repository.git.run("cat-file", "blob", blob).stdout.decode(errors="replace")
            sections[f"start of {path}"] = mask(content, secrets)[:EXCERPT_CHARACTERS]
    return {title: mask(text, secrets)[:SECTION_CHARACTERS] for title, text in sections.items()}
