"""A tool is its arguments and a ``run`` method. The model reads its docstring."""

import inspect
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING, ClassVar

from pydantic import BaseModel, ConfigDict

from projects.models import Project
from runs.engine.context import StepContext

if TYPE_CHECKING:
    from pydantic_ai.tools import ToolDefinition

PAGE_CHARACTERS = 16_000
ANY_TOOL = "*"


class ToolError(Exception):
    """The call did not work. The model is told why, and goes on."""


@dataclass(frozen=True)
class Call:
    context: StepContext
    key: str

    def begin_effect(self) -> None:
        """Note that what follows must not happen twice, whatever becomes of this worker."""
        if f"begun:{self.key}" in self.context.journal:
            raise ToolError(
                "The server was interrupted during this call, so its outcome is unknown. "
                "It was not run again. Look at the files before you repeat it."
            )
        self.context.journal.save(f"begun:{self.key}", True)


@dataclass(frozen=True)
class Picture:
    data: bytes
    media_type: str


@dataclass(frozen=True)
class Result:
    """What a tool gives when that is more than a text."""

    text: str
    first_line: int = 0
    """If set, the lines get numbers from this one on, once guardrails have seen them without."""
    note: str = ""
    picture: Picture | None = None


class Offer(Enum):
    """What a model hears of a tool until something calls for it."""

    DESCRIBED = auto()
    NAMED = auto()
    """Only its name, for which load_tools gives the rest."""
    UNSAID = auto()


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: ClassVar[str]
    for_reviewers: ClassVar[bool] = False
    """It changes no file, so agents that only judge get it too."""
    needs_agent: ClassVar[bool] = False
    """It acts as a member of the squad, so no action node can call it."""
    outlasts_run: ClassVar[bool] = False
    """It leaves something with the project, such as a memory, so a tried step does without it."""
    shell_parameters: ClassVar[tuple[str, ...]] = ()
    """A shell reads these, so an action node quotes what it puts into them."""
    offered_as: ClassVar[Offer] = Offer.DESCRIBED
    load_hint: ClassVar[str] = ""
    """A few words to go with its name, where that alone would not say when to load it."""
    how_to_offer: ClassVar[str] = "Its plug-in or its connection is missing."
    """Why an action node that calls it fails, in a project where it is not offered."""
    follows_up: ClassVar[str] = ""
    """The tool whose calls it only follows up, so that a skill which allows that allows this."""

    @classmethod
    def summarise(cls) -> str:
        return (inspect.getdoc(cls) or "").split("\n\n")[0]

    @classmethod
    def value_of(cls, result: str) -> str:
        """What an action node keeps of a result. ``ToolError`` says that it tells of a failure."""
        return result

    @classmethod
    def definition(cls) -> "ToolDefinition":
        return _define_tool(cls)

    @classmethod
    def is_offered_in(cls, project: Project) -> bool:
        """Whether it is permitted at all."""
        return True

    @classmethod
    def is_of_use(cls, context: StepContext) -> bool:
        """Whether a step begins with a reason to describe a tool that is named or unsaid."""
        return False

    @classmethod
    def call_for(cls, context: StepContext) -> None:
        """Such a reason has come up, so it is described from the next turn on."""
        context.journal.once(f"called-for:{cls.name}", lambda: True)

    @classmethod
    def is_called_for(cls, context: StepContext) -> bool:
        return f"called-for:{cls.name}" in context.journal

    def touched_paths(self) -> Iterable[str]:
        """As the agent wrote them. It is then given the repository's instructions for those."""
        return [path] if isinstance(path := getattr(self, "path", None), str) else []

    @abstractmethod
    def run(self, call: Call) -> str | Result: ...


def lend_to_strangers(context: StepContext, tools: Iterable[type[Tool]]) -> None:
    """Our own tools borrow the worktree when they write. Any other may write without a word."""
    if not all(tool.__module__.startswith("runs.") for tool in tools):
        context.bench.worktree.lend()


@cache
def _define_tool(tool: type[Tool]) -> "ToolDefinition":
    from projects.llm.providers.schemas import without_limits

    whole = define(tool.name, tool)
    schema = without_limits(whole.parameters_json_schema)
    return replace(whole, parameters_json_schema=schema, strict=False)


@cache
def define(name: str, arguments: type[BaseModel]) -> "ToolDefinition":
    from pydantic_ai.tools import ToolDefinition  # Checking a workflow has no need of it.

    from projects.llm.providers.schemas import schema_of

    schema = schema_of(arguments)
    schema.pop("description", None)
    return ToolDefinition(
        name=name, description=inspect.getdoc(arguments), parameters_json_schema=schema
    )
