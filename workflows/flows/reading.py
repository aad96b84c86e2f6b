"""Reads a flow's fields. Unlike a workflow, a flow may have no key that is not known."""

import re
from dataclasses import dataclass

from projects.base.yaml.problems import Report, quoted, suggestion
from projects.base.yaml.reading import Mapping, Value
from workflows.language import Limits
from workflows.language.fields import Field, Kind, by_name
from workflows.language.grammar import LIMIT_FIELDS
from workflows.language.model import Written
from workflows.language.reading.declarations import read_limits
from workflows.language.reading.records import Record, canonical, peek

MAX_STEPS = 20
STEP_ID = re.compile(r"[a-z][a-z0-9_-]*")
VARIANTS = ("generic", "reproduce", "diagnose", "spike")

ROOT_FIELDS = by_name(
    Field("schema", Kind.CHOICE, "The version of the format.", required=True, choices=("1",)),
    Field("name", Kind.LINE, "What the flow is called.", required=True),
    Field("description", Kind.TEXT, "What it is for.", limit=8_192),
    Field("limits", Kind.MAPPING, "Lower limits."),
    Field("steps", Kind.LIST, "The steps, in order.", required=True, limit=MAX_STEPS),
)
OWN_FIELDS = {
    "analyze": [Field("variant", Kind.CHOICE, "The kind of analysis.", True, choices=VARIANTS)],
    "plan": [Field("brainstorm", Kind.BOOLEAN, "True compares options before planning.", True)],
    "implement": [],
    "check": [Field("check", Kind.LINE, "The name of a check set, such as default.", True)],
    "review": [],
    "approve": [Field("prompt", Kind.TEXT, "The question for the person.", True, limit=4_000)],
    "ship": [],
}
STEP_FIELDS = (
    Field("id", Kind.LINE, "The step's name, in lower case.", required=True, limit=64),
    Field("type", Kind.CHOICE, "What the step does.", required=True, choices=tuple(OWN_FIELDS)),
    Field("title", Kind.LINE, "The name that people see.", limit=80),
    Field("instructions", Kind.TEXT, "Notes for the step's agent.", limit=4_000),
)


@dataclass(frozen=True)
class Step(Written):
    id: str = ""
    type: str = ""
    title: str = ""
    instructions: str = ""
    variant: str = ""
    brainstorm: bool = False
    check: str = ""
    prompt: str = ""

    @property
    def writes_code(self) -> bool:
        return self.type == "implement" or self.variant == "reproduce"


@dataclass(frozen=True)
class Flow(Written):
    name: str
    description: str
    limits: Limits
    steps: tuple[Step, ...]


def read_flow(document: Value, report: Report) -> Flow:
    root = _strictly(document, ROOT_FIELDS, "The flow", report)
    if "limits" in root.values:
        root.values["limits"] = _known(root.values["limits"], LIMIT_FIELDS, "'limits'", report)
    if root.values.get("steps") == []:
        root.error("steps", "missing_field", "The flow has no steps.", f"Add 1 to {MAX_STEPS}.")
    return Flow(
        root.values.get("name", ""),
        root.values.get("description", ""),
        read_limits(root),
        tuple(_read_step(item, report) for item in root.values.get("steps", ())),
        origin=root.origin,
    )


def _read_step(value: Value, report: Report) -> Step:
    kind, step_id = canonical(peek(value, "type"), OWN_FIELDS), peek(value, "id")
    subject = f"The step {quoted(step_id)}" if step_id else "This step"
    if not kind and isinstance(value, Mapping):  # Without its type, its other keys mean nothing.
        common = [pair for pair in value.pairs if canonical(pair[0].text, ("id", "type"))]
        value = Mapping(value.position, common)
    record = _strictly(value, by_name(*STEP_FIELDS, *OWN_FIELDS.get(kind, ())), subject, report)
    if "id" in record.values and not STEP_ID.fullmatch(step_id):
        remedy = "Start with a letter, and use lower-case letters, digits, - and _."
        record.error("id", "invalid_value", f"{quoted(step_id)} is not a step's id.", remedy)
    if record.has("instructions") and kind in ("check", "ship"):
        message = f"{subject} has no agent, so its instructions are left out."
        record.warn("instructions", "unused_field", message, "Move them to an agent's step.")
    return Step(**record.attributes, origin=record.origin)


def _strictly(value: Value, fields: dict[str, Field], subject: str, report: Report) -> Record:
    return Record(_known(value, fields, subject, report), fields, subject, report)


def _known(value: Value, fields: dict[str, Field], subject: str, report: Report) -> Value:
    if not isinstance(value, Mapping):
        return value
    pairs = []
    for key, item in value.pairs:
        if canonical(key.text, fields):
            pairs.append((key, item))
        else:
            message = f"{subject} cannot have the key {quoted(key.text)}."
            remedy = suggestion(key.text, fields, "Remove it.")
            report.error(key.position, "unknown_key", message, remedy)
    return Mapping(value.position, pairs)
