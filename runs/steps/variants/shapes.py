"""The typed result of an agent's step. The model reads each docstring and description."""

from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    create_model,
    model_validator,
)

from runs.agents.briefs.brief import Output
from workflows import language
from workflows.language.context.values import web_address
from workflows.language.context_grammar import MAX_VALUE_CHARACTERS

MAX_ITEMS = 100
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_VALUE_CHARACTERS)
]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class StepResult(Output):
    """End your step with its result. Later steps rely on it as you give it."""

    model_config = ConfigDict(serialize_by_alias=True)
    tool_name = "submit_result"

    report: Text = Field(description="What you did and found, for the next steps and the reviewer.")

    def values(self) -> dict[str, Any]:
        """What it adds to the context."""
        values = self.model_dump(exclude={"report"})
        outputs: dict[str, Any] = values.pop("outputs", {})
        return values | outputs


class Finding(BaseModel):
    fact: Line
    evidence: Line = Field(description="file:line, or a command and what it printed.")


class Reproduction(BaseModel):
    """Give test_path, command and failure_text, or else no_test_reason."""

    steps: list[Line] = Field(min_length=1, max_length=30)
    expected: Line
    actual: Line
    test_path: Line | None = Field(None, description="The test file that you added or changed.")
    command: Line | None = Field(
        None, pattern=r"^[^\x00]*$", description="Runs only the new test, from the top."
    )
    failure_text: Line | None = Field(
        None, description="A few words that the command prints only when the bug makes it fail."
    )
    no_test_reason: Line | None = Field(None, description="Why no test can show this bug.")

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, given: Any) -> Any:
        return {k: v for k, v in given.items() if v != ""} if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _has_a_test_or_a_reason(self) -> Self:
        test = (self.test_path, self.command, self.failure_text)
        if any(test) if self.no_test_reason else not all(test):
            raise ValueError("give test_path, command and failure_text, or only no_test_reason")
        return self


class RootCause(BaseModel):
    chain: list[Finding] = Field(
        min_length=2, max_length=20, description="From the symptom to the cause, link by link."
    )
    cause: Line = Field(description="The defect that, once mended, ends the symptom.")
    evidence: Line = Field(description="What shows that it is the cause, and no other.")


class Task(BaseModel):
    title: Line
    change: Text = Field(description="What to change, and in which files.")
    proof: Line = Field(description="The test or command that shows it done.")


class Wave(BaseModel):
    tasks: list[Task] = Field(min_length=1, max_length=12, description="None needs another.")


class Plan(BaseModel):
    approach: Text
    waves: list[Wave] = Field(min_length=1, max_length=12, description="Each builds on the last.")
    risks: list[Line] = Field([], max_length=20)


class Option(BaseModel):
    name: Line
    gains: Line
    costs: Line


class Brainstorm(BaseModel):
    options: list[Option] = Field(min_length=2, max_length=3)
    choice: Line = Field(description="The name of one of the options.")
    reason: Line

    @model_validator(mode="after")
    def _chooses_an_option(self) -> Self:
        names = [option.name for option in self.options]
        if names.count(self.choice) != 1:
            raise ValueError(f"choice must be the name of exactly one of: {', '.join(names)}")
        return self


_VARIANT_FIELDS: dict[str, dict[str, Any]] = {
    "generic": {"findings": Annotated[list[Finding], Field(min_length=1, max_length=50)]},
    "reproduce": {"reproduction": Reproduction},
    "diagnose": {"root_cause": RootCause},
    "spike": {
        "answer": Text,
        "note_path": Annotated[Line, Field(description="The note that you wrote.")],
    },
    "plan": {"plan": Plan},
}
_TYPES: dict[str, Any] = {
    "text": Text,
    "number": int | Annotated[float, Field(allow_inf_nan=False)],
    "boolean": bool,
    "url": Annotated[Line, AfterValidator(web_address)],
    "list": Annotated[list[Line], Field(max_length=MAX_ITEMS)],
}


@lru_cache(maxsize=256)
def shape_of(
    variant: str, brainstorm: bool, outputs: tuple[language.Output, ...]
) -> type[StepResult]:
    fields: dict[str, Any] = {"brainstorm": Brainstorm} if brainstorm else {}
    fields |= _VARIANT_FIELDS.get(variant, {})
    if outputs:
        # By alias, as an author's key may be no identifier, or one that pydantic has a use for.
        declared = {f"output_{index}": _field(each) for index, each in enumerate(outputs)}
        fields["outputs"] = create_model("Outputs", __config__=StepResult.model_config, **declared)
    return create_model("Result", __base__=StepResult, __doc__=StepResult.__doc__, **fields)


def _field(output: language.Output) -> Any:
    kind = Literal[output.options] if output.type == "select" else _TYPES[output.type]
    about = Field(alias=output.key, description=output.description or None)
    return (Annotated[kind | None, about], None) if output.optional else Annotated[kind, about]
