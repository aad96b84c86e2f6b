"""The fields through which values enter a run's context, and by which nodes use them."""

from dataclasses import dataclass, replace

from workflows.language.fields import Field, Kind, by_name

INPUT_TYPES = ("text", "number", "boolean", "select", "url")
OPERATORS = (
    "is_true",
    "exists",
    "equals",
    "not_equals",
    "contains",
    "greater_than",
    "less_than",
)
OPERATORS_WITHOUT_VALUE = ("", "is_true", "exists")
MAX_VALUE_CHARACTERS = 8_192
RESERVED_KEYS = ("task", "run_id")
DATE = "date"
"""Every run has it too, unless its workflow declares a value of that name."""
ITEM = "item"
"""Only the branch of a ``for_each`` has it."""

NOTES = (".agentweaver/knowledge/", ".agentweaver/decisions/")


@dataclass(frozen=True)
class Variant:
    """A ready-made kind of agent step."""

    label: str
    gives: tuple[str, ...]
    """The paths that it adds to the context."""
    writes: tuple[str, ...] | None = NOTES
    """What it may change unless its node says otherwise. None is anything."""


def _parts(key: str, *parts: str) -> tuple[str, ...]:
    return (key, *(f"{key}.{part}" for part in parts))


VARIANTS = {
    "generic": Variant("Analyse", ("findings",)),
    "reproduce": Variant(
        "Reproduce a bug",
        _parts(
            "reproduction", "steps", "expected", "actual", "test_path", "command", "no_test_reason"
        ),
        writes=None,
    ),
    "diagnose": Variant("Diagnose a bug", _parts("root_cause", "chain", "cause", "evidence")),
    "spike": Variant("Spike", ("answer", "note_path"), (*NOTES, "docs/")),
    "plan": Variant("Plan", _parts("plan", "approach", "waves", "risks")),
}
BRAINSTORM_GIVES = _parts("brainstorm", "options", "choice", "reason")

_KEY = Field("key", Kind.LINE, "Its name in the context.", required=True, limit=64)
_TYPE = Field("type", Kind.CHOICE, "Default: text.", choices=INPUT_TYPES)
_DESCRIPTION = Field("description", Kind.TEXT, "What the value is for.", limit=1_024)
_OPTIONS = Field("options", Kind.NAMES, "The values that a select offers.", limit=64)

INPUT_FIELDS = by_name(
    _KEY,
    Field("label", Kind.LINE, "The name that people see. Default: the key."),
    _TYPE,
    _OPTIONS,
    Field("required", Kind.BOOLEAN, "No run starts without a value."),
    Field("default", Kind.TEXT, "The value when none is given.", limit=MAX_VALUE_CHARACTERS),
    _DESCRIPTION,
)
OUTPUT_FIELDS = by_name(
    _KEY,
    replace(_TYPE, choices=(*INPUT_TYPES, "list")),
    _OPTIONS,
    Field("optional", Kind.BOOLEAN, "The agent may leave it out."),
    _DESCRIPTION,
)

INPUTS = Field(
    "inputs", Kind.RECORDS, "The values that a run starts with.", limit=32, parts=INPUT_FIELDS
)
CONTEXT_FIELDS = by_name(
    Field(
        "variant",
        Kind.CHOICE,
        "A ready-made step, with its own method, result and write scope.",
        choices=tuple(VARIANTS),
    ),
    Field("brainstorm", Kind.BOOLEAN, "Compare two or three options before planning one."),
    Field(
        "outputs",
        Kind.RECORDS,
        "The values that the agent adds to the context.",
        limit=32,
        parts=OUTPUT_FIELDS,
    ),
    Field("tool", Kind.LINE, "The name of a registered tool."),
    Field("params", Kind.DATA, "The tool's parameters; they take references.", limit=65_536),
    Field("save_as", Kind.LINE, "The name of its result in the context.", limit=64),
    Field("key", Kind.LINE, "The value in the context to test."),
    Field("operator", Kind.CHOICE, "The test. Default: equals, or is_true.", choices=OPERATORS),
    Field("value", Kind.LINE, "What to compare it with; takes references.", limit=1_024),
)
