"""What is wrong with a file, where, and what to do about it."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

MAX_PROBLEMS = 100
# Comparing names takes quadratic time, which a file full of long wrong ones must not exploit.
LONGEST_MISSPELLING = 40


class Position(NamedTuple):
    """A place in the text, counted from 1."""

    line: int = 1
    column: int = 1


TOP = Position()


@dataclass(frozen=True)
class Origin:
    """Where one part of a file, and the value of each of its fields, was written."""

    position: Position = TOP
    fields: Mapping[str, Position] = field(default_factory=dict)

    def of(self, name: str) -> Position:
        return self.fields.get(name, self.position)


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True)
class TransitionIssue:
    """An edge that cannot run, with the values of ``when`` that could join the same two nodes."""

    source: str
    target: str
    when: str
    alternatives: tuple[str, ...]


@dataclass(frozen=True)
class Problem:
    severity: Severity
    line: int
    column: int
    code: str
    message: str
    remedy: str
    node_id: str = ""
    transition: TransitionIssue | None = None

    def __str__(self) -> str:
        return f"Line {self.line}: {self.message} {self.remedy}"

    def as_json(self) -> dict[str, str | int]:
        return {
            "severity": self.severity.value,
            "line": self.line,
            "column": self.column,
            "code": self.code,
            "message": self.message,
            "remedy": self.remedy,
            "node_id": self.node_id,
        }


class Abandoned(Exception):
    """Reading cannot go on. The report already says why."""


class Report:
    """Collects problems, so that one pass over a file finds them all."""

    def __init__(self) -> None:
        # Keys of a dict, because an anchor used twice would otherwise repeat its problems.
        self._errors: dict[Problem, None] = {}
        self._warnings: dict[Problem, None] = {}

    @property
    def problems(self) -> tuple[Problem, ...]:
        found = [*self._errors, *self._warnings]
        return tuple(sorted(found, key=lambda problem: (problem.line, problem.column)))

    def error(
        self,
        at: Position,
        code: str,
        message: str,
        remedy: str,
        node_id: str = "",
        transition: TransitionIssue | None = None,
    ) -> None:
        if len(self._errors) >= MAX_PROBLEMS:
            message = f"Checking stopped after {MAX_PROBLEMS} errors."
            raise self.abandon(at, "too_many_problems", message, "Fix these, then check again.")
        problem = Problem(Severity.ERROR, *at, code, message, remedy, node_id, transition)
        self._errors[problem] = None

    def warn(self, at: Position, code: str, message: str, remedy: str, node_id: str = "") -> None:
        if len(self._warnings) < MAX_PROBLEMS:
            self._warnings[Problem(Severity.WARNING, *at, code, message, remedy, node_id)] = None

    def abandon(self, at: Position, code: str, message: str, remedy: str) -> Abandoned:
        """Record an error that ends the reading, and return the exception to raise."""
        self._errors[Problem(Severity.ERROR, *at, code, message, remedy)] = None
        return Abandoned(message)


def quoted(text: str) -> str:
    """An author's text as a message shows it: short, and with control characters escaped."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def either(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} or {last}" if first else last


def nearest(word: str, known: Iterable[str]) -> str:
    """The known name that this word looks like a misspelling of, or ""."""
    return _nearest(word, tuple(known)) if len(word) <= LONGEST_MISSPELLING else ""


@lru_cache
def _nearest(word: str, known: tuple[str, ...]) -> str:
    by_lower_case = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else ""


def suggestion(word: str, known: Iterable[str], otherwise: str) -> str:
    name = nearest(word, known)
    return f"Did you mean {quoted(name)}?" if name else otherwise
