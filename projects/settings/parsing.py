"""From the text of the settings file to typed settings, warnings or a refusal."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from difflib import get_close_matches
from functools import lru_cache
from pathlib import PurePosixPath

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from projects.refusals import Refusal
from projects.settings.destructive import compile_pattern
from projects.settings.document import Document, InvalidSettings, Location, load
from projects.settings.schema import (
    DEFAULT_CHECKS,
    Budget,
    PreviewSettings,
    ProjectSettings,
    SandboxPolicy,
    TriageRules,
    WebPolicy,
)

_SETTINGS = TypeAdapter(ProjectSettings)
_SECTIONS: dict[Location, list[str]] = {
    (): [field.name for field in fields(ProjectSettings)],
    ("budget",): [field.name for field in fields(Budget)],
    ("preview",): [field.name for field in fields(PreviewSettings)],
    ("sandbox",): [field.name for field in fields(SandboxPolicy)],
    ("triage",): [field.name for field in fields(TriageRules)],
    ("web",): [field.name for field in fields(WebPolicy)],
}
_ADMIN_ONLY = "is ignored: only a site admin can grant this, on the Sandbox settings page."
_INERT: dict[Location, str] = {
    ("sandbox", "direct"): _ADMIN_ONLY,
    ("sandbox", "allowed_repository_roots"): _ADMIN_ONLY,
}
_REMEDIES = {
    "bool": "write true or false",
    "int": "write a whole number in digits, such as 600 or 5000000",
    "decimal": "write an amount such as 2.50, with no currency sign",
    "string": "write text here, in quotes if it holds a colon or starts with a bracket",
    "tuple": "write a list, one `- item` a line",
    "dataclass": "write `key: value` lines, indented below it",
}


@dataclass(frozen=True, order=True)
class Notice:
    line: int
    message: str

    def __str__(self) -> str:
        return f"Line {self.line}: {self.message}"


@lru_cache(maxsize=64)
def parse(text: str) -> tuple[ProjectSettings, tuple[Notice, ...]]:
    document = load(text)
    try:
        settings = _SETTINGS.validate_python(document.data)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidSettings(_line_of(document, first["loc"]), _explain(first)) from error
    return settings, tuple(sorted([*_key_notices(document), *_value_notices(document, settings)]))


def validate(data: dict[str, object]) -> ProjectSettings:
    """Hold values that come from a form or a request to the same rules as the file."""
    try:
        return _SETTINGS.validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        names = _dotted(first["loc"]).split(".")
        field = names[-1] if (names[0],) in _SECTIONS else names[0]
        raise Refusal("invalid_setting", _explain(first), field=field) from error


def _line_of(document: Document, location: Location) -> int:
    if location[:2] == ("checks", DEFAULT_CHECKS) and location[:2] not in document.lines:
        location = ("checks", *location[2:])
    return document.line_of(location)


def _dotted(location: Location) -> str:
    return ".".join(part for part in location if isinstance(part, str))


def _explain(error: ErrorDetails) -> str:
    location = error["loc"]
    subject = f"`{_dotted(location)}`"
    if isinstance(location[-1], int):
        subject = f"item {location[-1] + 1} of {subject}"
    kind = error["type"].split("_")[0]
    if kind in _REMEDIES and error["type"].endswith(("_type", "_parsing")):
        reason = _REMEDIES[kind]
    elif kind == "missing":
        reason = "it is missing. Add it"
    else:
        reason = error["msg"].removeprefix("Value error, ")
        for word in ("Input", "Tuple", "String", "Decimal input"):
            reason = reason.replace(f"{word} should", "it should")
    return f"{subject} cannot be used: {reason}."


def _key_notices(document: Document) -> Iterator[Notice]:
    for location, line in document.lines.items():
        section, name = location[:-1], location[-1]
        if section not in _SECTIONS or name in _SECTIONS[section]:
            continue
        remark = _INERT.get(location) or f"is not a setting and is ignored.{_hint(str(name))}"
        yield Notice(line, f"`{_dotted(location)}` {remark}")


def _hint(name: str) -> str:
    """Looks in every section, since a wrong indent puts the right name in the wrong one."""
    known = {key: (*section, key) for section, keys in _SECTIONS.items() for key in keys}
    known |= {str(location[-1]): location for location in _INERT}
    nearest = get_close_matches(name, known, n=1)
    return f" Did you mean `{_dotted(known[nearest[0]])}`?" if nearest else ""


def _value_notices(document: Document, settings: ProjectSettings) -> Iterator[Notice]:
    if settings.checks and DEFAULT_CHECKS not in settings.checks:
        yield Notice(
            document.line_of(("checks",)),
            "`checks` has no set named `default`, so Build & Test runs nothing.",
        )
    for index, path in enumerate(settings.copy):
        if PurePosixPath(path).name in {".venv", "venv"}:
            yield Notice(
                document.line_of(("copy", index)),
                f"A copy of `{path}` may import the checkout's code, so that checks pass falsely. "
                "Create the environment in `setup`.",
            )
    if settings.sandbox.network_enabled and settings.sandbox.allowed_hosts:
        yield Notice(
            document.line_of(("sandbox", "allowed_hosts")),
            "`allowed_hosts` limits nothing while `network_enabled` is on. Turn that off.",
        )
    commands = settings.sandbox.destructive_command_patterns
    searches = [(("sandbox", "destructive_command_patterns"), commands, "command")]
    searches += [
        (("triage", kind), each, "failure") for kind, each in vars(settings.triage).items()
    ]
    for location, patterns, subject in searches:
        for index, pattern in enumerate(patterns):
            if compile_pattern(pattern).search(b""):
                yield Notice(
                    document.line_of((*location, index)),
                    f"`{pattern}` matches every {subject}. Write a literal | or * as \\| or \\*.",
                )
