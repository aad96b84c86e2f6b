"""Finding the guidance in a commit. Paths are from the top of the repository."""

import hashlib
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath

from django.utils.functional import cached_property

from projects.repository.git import Repository
from runs.agents.guidance.committed import CommittedFiles, committed_files
from runs.agents.guidance.front_matter import Document
from runs.agents.tools.base import ToolError
from runs.agents.tools.files.globs import matcher
from workflows.language.context_grammar import NOTES

MAX_FILES = 500
MAX_SKILLS = 200
MAX_IMPORT_DEPTH = 5
SKILL_FOLDERS = tuple(
    f".{agent}/skills"
    for agent in ("agents", "claude", "github", "codex", "cursor", "gemini", "squad")
)

_INSTRUCTIONS = (
    r"AGENTS\.md|CLAUDE\.md|\.claude/CLAUDE\.md|GEMINI\.md|\.github/copilot-instructions\.md"
    r"|\.cursorrules|\.windsurfrules|\.clinerules"
)
_RULES = (
    r"\.(?:claude|cursor|windsurf)/rules/.+\.mdc?|\.clinerules/.+\.md"
    r"|\.github/instructions/.+\.instructions\.md"
)
_NAMES = rf"(?:{_INSTRUCTIONS}|(?P<rule>{_RULES}))"
_GUIDANCE = re.compile(rf"(?P<folder>.+?)/{_NAMES}")
# Lower down, docs/agents.md is a page about agents.
_GUIDANCE_AT_TOP = re.compile(rf"(?P<folder>){_NAMES}", re.IGNORECASE)
_NOT_OUR_OWN = re.compile(r"(^|/)(node_modules|vendor|third_party)/")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")


@dataclass(frozen=True)
class Instructions:
    path: str
    text: str
    folder: str = ""
    globs: tuple[str, ...] = ()
    """From ``folder``. With none, the text holds for the whole folder."""

    @cached_property
    def digest(self) -> str:
        """A short name for it. Two files may import the same text, for different folders."""
        return hashlib.sha256(ascii([self.path, self.folder, self.globs]).encode()).hexdigest()[:16]

    def covers(self, path: str) -> bool:
        if not PurePosixPath(path).is_relative_to(self.folder):
            return False
        inside = PurePosixPath(path).relative_to(self.folder).as_posix()
        wanted, unwanted = self._matchers
        is_wanted = not wanted or any(matches(inside) for matches in wanted)
        return is_wanted and not any(matches(inside) for matches in unwanted)

    @cached_property
    def _matchers(self) -> tuple[list[Callable[[str], bool]], list[Callable[[str], bool]]]:
        wanted: list[Callable[[str], bool]] = []
        unwanted: list[Callable[[str], bool]] = []
        for each in self.globs:
            with suppress(ToolError):
                (unwanted if each.startswith("!") else wanted).append(matcher(each.lstrip("!")))
        return wanted, unwanted


@dataclass(frozen=True)
class Offer:
    """A skill or a rule that an agent reads if its description suits the work."""

    path: str
    description: str


@dataclass
class Guidance:
    general: list[Instructions] = field(default_factory=list)
    """What holds for all work in the project's folder."""
    scoped: list[Instructions] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What analysis and plan steps have left. Unlike the rest, these instruct nobody."""

    def has_file(self, path: str) -> bool:
        listed = [each.path for each in (*self.general, *self.scoped)]
        listed += [each.path for each in self.offers]
        skills = (each.removesuffix("SKILL.md") for each in listed if each.endswith("/SKILL.md"))
        return path in listed or path.startswith(tuple(skills))


@lru_cache(maxsize=32)
def find_guidance(checkout: Path, commit: str, folder: str = "") -> Guidance:
    """``folder`` is the project's. What stands in it and above it holds for all its work."""
    repository, found = Repository(checkout), Guidance()
    names = repository.files_in(commit)
    note_folders = tuple(posixpath.join(folder, each) for each in NOTES)
    found.notes = [name for name in names if name.startswith(note_folders)]
    parts = PurePosixPath(folder).parts
    above = ["/".join(parts[:end]) for end in range(len(parts) + 1)]
    candidates = sorted(_candidates(names), key=_precedence)[:MAX_FILES]
    places = [posixpath.join(each, skills) for each in above[::-1] for skills in SKILL_FOLDERS]
    starts = tuple(places)
    if not candidates and not any(name.startswith(starts) for name in names):
        return found
    with committed_files(repository, commit) as files:
        seen: set[object] = set()
        for path, home, is_rule in candidates:
            written = files.text(path)
            document = Document.read(written) if is_rule else Document({}, written)
            globs = () if document.is_for_everything else document.globs
            if is_rule and not globs and _waits_to_be_chosen(path, document):
                if document.description:
                    found.offers.append(Offer(path, document.description))
                continue
            for source, text in _with_imports(files, path, document.body, set()):
                # Many repositories keep one text under the name that each agent looks for.
                if seen.isdisjoint([(text, home, globs), (text, "", ())]):
                    seen.add((text, home, globs))
                    kind = found.general if home in above and not globs else found.scoped
                    kind.append(Instructions(source, text, home, globs))
        found.offers[:0] = _skills(files, places)
    return found


def _candidates(names: list[str]) -> Iterator[tuple[str, str, bool]]:
    """Each file's path, the folder that it speaks for, and whether it is a rule."""
    for name in names:
        if not name.lower().endswith((".md", ".mdc", "rules")) or _NOT_OUR_OWN.search(name):
            continue
        if found := _GUIDANCE_AT_TOP.fullmatch(name) or _GUIDANCE.fullmatch(name):
            yield name, found["folder"], bool(found["rule"])


def _precedence(candidate: tuple[str, str, bool]) -> tuple[object, ...]:
    path, folder, is_rule = candidate
    is_standard = posixpath.basename(path).upper() == "AGENTS.MD"
    return len(PurePosixPath(folder).parts), folder, is_rule, not is_standard, path.count("/"), path


def _waits_to_be_chosen(path: str, rule: Document) -> bool:
    """Without globs, Claude Code's and Cline's rules always hold. The others' must say so."""
    return not (rule.is_for_everything or re.search(r"\.claude/|\.clinerules/", path))


def _with_imports(
    files: CommittedFiles, path: str, text: str, visited: set[str], depth: int = 0
) -> Iterator[tuple[str, str]]:
    """A text, and then those of the files that it names with ``@path``."""
    visited.add(path)
    imported: list[tuple[str, str]] = []
    rest = text
    names = _IMPORT.findall(_CODE.sub("", text)) if depth < MAX_IMPORT_DEPTH else []
    for name in names:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
        if target not in visited and len(visited) < MAX_FILES and (content := files.text(target)):
            imported += _with_imports(files, target, content, visited, depth + 1)
            rest = rest.replace(f"@{name}", "")
    if rest.strip():
        yield path, text
    yield from imported


def _skills(files: CommittedFiles, places: list[str]) -> list[Offer]:
    """Of two with one name, the one nearer to the project's folder."""
    skills: dict[str, Offer] = {}
    for place in places:
        for name in files.names_in(place)[:MAX_SKILLS]:
            path = f"{place}/{name}/SKILL.md"
            document = Document.read(files.text(path))
            if document.description and not document.says("disablemodelinvocation", "true"):
                skills.setdefault(name, Offer(path, document.description))
    return list(skills.values())
