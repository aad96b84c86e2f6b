"""The workflows that a project can run: the built-in ones, and the files in its repository.

Files are read on every call, so every process sees an edit at once. Only parsing is cached.
"""

import hashlib
import os
import re
import stat
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

from projects.base.yaml.reading import decoded
from projects.models import Project
from projects.refusals import Conflict, Refusal, Unprocessable
from workflows.language import MAX_DOCUMENT_BYTES, Loaded, Workflow, dump, load
from workflows.language.calls import (
    SEPARATOR,
    Find,
    link,
    load_with_called,
    with_called,
)

BUILT_IN = "built-in"
DEFAULT_ID = "default"
CATALOG = Path(__file__).parents[1] / "catalog"
DIRECTORY = Path(".agentweaver/workflows")
SUFFIXES = (".yaml", ".yml")
MAX_FILES = 200
ID_LINE = re.compile(r"""^id: +["']?([\w.-]{1,200})""", re.MULTILINE)
# The digests of the built-in workflows of release 0.1.0.
RELEASED = {
    "8b0414d4ec4f82dd",  # default
    "7c1fe0d4f8d0059f",  # agent-evaluation
    "d7f95b1dc32d49ac",  # bug-fix
    "ab443acdc54dd960",  # content-authoring
    "8586fd76044d903b",  # incident-response
    "f3cda8de81814957",  # infra-ops
    "bf16443b61791173",  # pm-discovery
    "a91e487683cc304c",  # software-delivery
}

_load = lru_cache(maxsize=2 * MAX_FILES)(load)


@dataclass(frozen=True)
class Entry:
    id: str
    source: str
    """``BUILT_IN``, or the file's path from the project's root."""
    text: str
    loaded: Loaded
    overrides_built_in: bool = False
    content: bytes = field(default=b"", repr=False)
    """The bytes of its file, with any byte order mark."""

    @classmethod
    def from_text(cls, text: str | bytes, source: str) -> Self:
        """``text`` is a file's bytes, a draft, or another entry's ``pinned_text``."""
        loaded = _load(text) if isinstance(text, bytes) else load_with_called(text, _load)
        content = text if isinstance(text, bytes) else b""
        if isinstance(text, bytes):
            text = decoded(text, errors="replace").removeprefix("\ufeff")
        else:
            text = text.partition(SEPARATOR)[0]
        # A file that no longer parses keeps its id, so that asking for it brings up the error.
        id_line = ID_LINE.search(text)
        workflow_id = loaded.declared_id or (id_line[1] if id_line else Path(source).stem)
        return cls(workflow_id, source, text, loaded, content=content)

    @property
    def file_text(self) -> str:
        """The text of its file, with any byte order mark."""
        return decoded(self.content, errors="replace")

    @property
    def workflow(self) -> Workflow | None:
        return self.loaded.workflow

    @property
    def pinned_text(self) -> str:
        """What a run or a task keeps, so that no later edit reaches it."""
        return with_called(self.text, self.valid_workflow())

    @property
    def is_built_in(self) -> bool:
        return self.source == BUILT_IN

    @property
    def digest(self) -> str:
        """Names this version of the project's file. A built-in has no file, and no digest."""
        return "" if self.is_built_in else f"sha256:{hashlib.sha256(self.content).hexdigest()}"

    def valid_workflow(self) -> Workflow:
        """The workflow, or a refusal that names what is wrong with it."""
        if self.workflow is None:
            errors = self.loaded.errors
            message = "\n".join([f"The workflow in {self.source} cannot run.", *map(str, errors)])
            problems = [error.as_json() for error in errors]
            raise Unprocessable("workflow_invalid", message, problems=problems)
        return self.workflow


@cache
def built_in_workflows() -> tuple[Entry, ...]:
    entries = [Entry.from_text(path.read_bytes(), BUILT_IN) for path in CATALOG.glob("*.yaml")]
    return tuple(sorted(entries, key=lambda entry: (entry.id != DEFAULT_ID, entry.id)))


@cache
def built_in_templates() -> tuple[Entry, ...]:
    """Shortest first. They can be started by name or matched, but are never put in a blueprint."""
    paths = (CATALOG / "templates").glob("*.yaml")
    entries = [Entry.from_text(path.read_bytes(), BUILT_IN) for path in paths]
    return tuple(sorted(entries, key=lambda e: (len(e.valid_workflow().nodes), len(e.id))))


def list_with_templates(project: Project) -> list[Entry]:
    """All that has an id here: the workflows, then the built-in templates that no file hides."""
    entries = list_workflows(project)
    taken = {entry.id for entry in entries}
    return [*entries, *(entry for entry in built_in_templates() if entry.id not in taken)]


def list_workflows(project: Project) -> list[Entry]:
    """The built-ins that no file overrides, then the project's files by name, valid or not."""
    entries = _as_written(project)
    find = _finder(entries)
    return [replace(entry, loaded=link(entry.loaded, find)) for entry in entries]


def linked(project: Project, entry: Entry) -> Entry:
    """With the project's workflows that it calls, or else invalid."""
    return replace(entry, loaded=linked_to(project, entry.loaded))


def linked_to(project: Project, loaded: Loaded) -> Loaded:
    return link(loaded, finder_in(project))


def finder_in(project: Project) -> Find:
    """It reads the project's files when it is first asked."""
    finder = cache(lambda: _finder(_as_written(project)))
    return lambda workflow_id: finder()(workflow_id)


def _finder(entries: list[Entry]) -> Find:
    """Of the files that have one id, the valid one."""
    valid_last = sorted(entries, key=lambda entry: entry.workflow is not None)
    return {entry.id: entry.loaded for entry in (*built_in_templates(), *valid_last)}.get


def _as_written(project: Project) -> list[Entry]:
    built_ins = {entry.id: entry for entry in built_in_workflows()}
    files = _without_duplicates(_read_directory(project.folder_path))
    copies = {e.id for e in files if e.id in built_ins and _is_copy(e, built_ins[e.id])}
    # A broken file overrides too: running the built-in in its place would drop the user's gates.
    overridden = ({entry.id for entry in files} & built_ins.keys()) - copies
    return [
        *(entry for entry in built_ins.values() if entry.id not in overridden),
        *(
            replace(entry, overrides_built_in=entry.id in overridden)
            for entry in files
            if not (entry.workflow and entry.id in copies)
        ),
    ]


def _is_copy(entry: Entry, built_in: Entry) -> bool:
    """An unedited copy counts as the built-in, also if it was taken from an earlier release."""
    if entry.workflow is None:
        return False
    return entry.workflow == built_in.workflow or _digest(entry.text) in RELEASED


@lru_cache(maxsize=MAX_FILES)
def _digest(text: str) -> str:
    workflow = _load(text).workflow
    return hashlib.sha256(dump(workflow).encode()).hexdigest()[:16] if workflow else ""


def find_workflow(project: Project, workflow_id: str = "") -> Entry:
    """The valid workflow with this id; with none given, the project's default."""
    workflow_id = workflow_id or project.default_workflow_id or DEFAULT_ID
    entries = list_with_templates(project)
    matches = [entry for entry in entries if entry.id == workflow_id]
    if not matches:
        known = ", ".join(entry.id for entry in entries if entry.workflow)
        message = f"This project has no workflow {workflow_id!r}. It has: {known}."
        raise Refusal("workflow_not_found", message)
    entry = next((entry for entry in matches if entry.workflow), matches[0])
    entry.valid_workflow()
    return entry


def find_file(project: Project, workflow_id: str) -> Entry | None:
    """The project's file with this id, even one that is broken or is a copy of a built-in."""
    files = [entry for entry in _read_directory(project.folder_path) if entry.id == workflow_id]
    files = [entry for entry in files if Path(entry.source).parent == DIRECTORY]
    found = next((entry for entry in files if entry.workflow), files[0] if files else None)
    return found and linked(project, found)


def require_active(project: Project, workflow: Workflow) -> None:
    """The file has the last word, so a copy that a task or an old run kept cannot start either."""
    file = find_file(project, workflow.id)
    now = file.loaded.sketch if file else None
    if not workflow.active or (now and not now.active):
        message = f"{workflow.name} is inactive. Activate it on the Workflows page."
        raise Conflict("workflow_inactive", message)


def is_allowed(project: Project, workflow_id: str) -> bool:
    """Whether it may be matched to a task. A person may start any valid workflow."""
    allowed = project.allowed_workflow_ids
    return allowed is None or workflow_id in (*allowed, DEFAULT_ID, project.default_workflow_id)


def _read_directory(root: Path) -> list[Entry]:
    directory = root / DIRECTORY
    try:
        _require_inside(root, directory)
        paths = sorted(
            path
            for path in directory.iterdir()
            # Editors and macOS leave hidden files that end in .yaml beside the real ones.
            if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")
        )
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        return [_unreadable(DIRECTORY.as_posix(), error)]
    entries = [_read_file(root, path) for path in paths[:MAX_FILES]]
    if len(paths) > MAX_FILES:
        message = f"There are {len(paths):,} workflow files; only the first {MAX_FILES} are read."
        loaded = Loaded.failure(
            "too_many_files", message, "Move the ones you do not use elsewhere."
        )
        entries.append(Entry(DIRECTORY.name, DIRECTORY.as_posix(), "", loaded))
    return entries


def _read_file(root: Path, path: Path) -> Entry:
    source = (DIRECTORY / os.fsencode(path.name).decode(errors="replace")).as_posix()
    try:
        _require_inside(root, path)
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise OSError("it is not a regular file")
        with path.open("rb") as file:
            return Entry.from_text(file.read(MAX_DOCUMENT_BYTES + 1), source)
    except OSError as error:
        return _unreadable(source, error)


def _require_inside(root: Path, path: Path) -> None:
    """A cloned repository must not be able to show the server's files through a link."""
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root)):
        raise OSError("it is a link that leads out of the project")


def _unreadable(source: str, error: OSError) -> Entry:
    message = f"{source} cannot be read: {(error.strerror or str(error)).lower()}."
    loaded = Loaded.failure("unreadable_file", message, "Keep workflows as plain, readable files.")
    return Entry(Path(source).stem, source, "", loaded)


def _without_duplicates(entries: list[Entry]) -> list[Entry]:
    """The first valid file keeps its id. Later ones stay listed, with the clash as an error."""
    owners: dict[str, Entry] = {}
    checked = []
    for entry in entries:
        if entry.workflow and (owner := owners.setdefault(entry.id, entry)) is not entry:
            message = f"{owner.source} already has the id {entry.id!r}."
            at = entry.workflow.origin.of("id")
            loaded = Loaded.failure(
                "repeated_id", message, "Give this workflow an id of its own.", at
            )
            entry = replace(entry, loaded=loaded)
        checked.append(entry)
    return checked
