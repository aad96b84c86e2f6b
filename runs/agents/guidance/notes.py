"""The committed notes of earlier analysis and plan steps that bear on a task."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from memory.search.words import words_of
from projects.repository.git import Repository
from runs.agents.guidance.committed import committed_files
from runs.agents.guidance.finding import find_guidance
from runs.agents.guidance.front_matter import Document
from runs.checks.commands.setup import committed_base
from runs.engine.context import StepContext

MAX_SEARCHED = 1000
MAX_CHARACTERS_SEARCHED = 20_000
MAX_LISTED = 8
MAX_TITLE_CHARACTERS = 120
MAX_CHARACTERS = 1500


class Note(NamedTuple):
    path: str
    title: str


def related_notes(context: StepContext) -> str:
    """A line for each, the most relevant first. The agent reads those that it wants."""
    project, root = context.project, context.run.parent or context.run
    if context.options.bypass_memory:
        return ""
    listed = ""
    for note in _ranked(project.path, committed_base(context.run), project.folder, root.task):
        line = f"{project.from_folder(note.path)}: {note.title}\n"
        if len(listed) + len(line) <= MAX_CHARACTERS:
            listed += line
    return listed.strip()


@lru_cache(maxsize=32)
def _ranked(checkout: Path, commit: str, folder: str, task: str) -> list[Note]:
    paths, words = find_guidance(checkout, commit, folder).notes, words_of(task)
    if not (paths and words):
        return []
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute(
            "CREATE VIRTUAL TABLE notes USING "
            "fts5(path UNINDEXED, title, name, body, tokenize='porter unicode61')"
        )
        rows = _rows(Repository(checkout), commit, paths[-MAX_SEARCHED:])
        index.executemany("INSERT INTO notes VALUES (?, ?, ?, ?)", rows)
        found = index.execute(
            "SELECT path, title FROM notes WHERE notes MATCH ? "
            "ORDER BY bm25(notes, 0, 5, 5, 1), path LIMIT ?",
            [" OR ".join(f'"{word}"' for word in words), MAX_LISTED],
        )
        return [Note(*row) for row in found]


def _rows(repository: Repository, commit: str, paths: list[str]) -> Iterator[tuple[str, ...]]:
    with committed_files(repository, commit) as files:
        for path in paths:
            if text := files.text(path)[:MAX_CHARACTERS_SEARCHED]:
                text = text.encode(errors="replace").decode()
                yield path, _title(Document.read(text)), Path(path).stem, text


def _title(note: Document) -> str:
    line = note.fields.get("title", "").strip("\"'") or note.body.partition("\n")[0].strip("# ")
    return " ".join(line.split())[:MAX_TITLE_CHARACTERS]
