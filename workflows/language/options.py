"""How agents work. Each option may stand on the workflow, or on a node that an agent takes."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from workflows.language.fields import Field, Kind, by_name

OPTION_FIELDS = by_name(
    Field("model", Kind.LINE, "The model, as PROVIDER:NAME. A run's or the project's pin wins."),
    Field("max_turns", Kind.INTEGER, "The most model calls in a step.", bounds=(1, 1000)),
    Field(
        "output_format",
        Kind.CHOICE,
        "The form of an agent's last message. JSON is checked.",
        choices=("markdown", "json"),
    ),
    Field(
        "reasoning_effort",
        Kind.CHOICE,
        "How long a reasoning model thinks.",
        choices=("low", "medium", "high"),
    ),
    Field("bypass_memory", Kind.SWITCH, "Work without the team's memory. Default: false."),
    Field(
        "auto_memory", Kind.SWITCH, "Propose lessons from the work. Default: only from setbacks."
    ),
    Field("terse", Kind.SWITCH, "Ask for short answers, and compress memory. Default: false."),
    Field("tsv_tool_results", Kind.SWITCH, "Send tabular tool results as TSV. Default: false."),
    Field("compaction", Kind.SWITCH, "Shorten a long conversation. Default: true."),
    Field("guardrails", Kind.NAMES, "The ids of guardrails to apply.", limit=32),
    Field("guardrail_tags", Kind.NAMES, "Apply every guardrail with one of these tags.", limit=32),
    Field("skills", Kind.NAMES, "The ids of skills to follow.", limit=32),
    Field("skill_tags", Kind.NAMES, "Follow every skill with one of these tags.", limit=32),
)


@dataclass(frozen=True, kw_only=True)
class AgentOptions:
    """None and the empty values mean "not set here"."""

    model: str = ""
    max_turns: int | None = None
    output_format: str = ""
    reasoning_effort: str = ""
    bypass_memory: bool | None = None
    auto_memory: bool | None = None
    terse: bool | None = None
    tsv_tool_results: bool | None = None
    compaction: bool | None = None
    guardrails: tuple[str, ...] = ()
    guardrail_tags: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    skill_tags: tuple[str, ...] = ()

    def over(self, wider: "AgentOptions") -> "AgentOptions":
        """What is set here wins, but lists add up: a node cannot shed its workflow's guardrails."""
        merged: dict[str, Any] = {}
        for field in fields(AgentOptions):
            own, inherited = getattr(self, field.name), getattr(wider, field.name)
            if isinstance(own, tuple):
                merged[field.name] = tuple(dict.fromkeys(inherited + own))
            else:
                merged[field.name] = inherited if own == field.default else own
        return AgentOptions(**merged)

    def as_keywords(self) -> dict[str, Any]:
        """The options alone, to hand on to another node or workflow."""
        return asdict(self.over(AgentOptions()))


DEFAULT_OPTIONS = AgentOptions(
    bypass_memory=False, terse=False, tsv_tool_results=False, compaction=True
)
