"""What an agent is given for one conversation, and the form in which it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from pydantic import BaseModel

from runs.agents.briefs.segments import Segment
from runs.agents.tools.base import Tool


class Output(BaseModel):
    """A typed result, which the model gives by calling a tool. The model reads the docstring."""

    tool_name: ClassVar[str] = "submit_verdict"


class Image(NamedTuple):
    caption: str
    data_uri: str


@dataclass(frozen=True)
class Brief:
    system: str
    prompt: str
    tools: Sequence[type[Tool]]
    output: type[Output] | None = None
    constraints: object = None
    """What the validators of ``output`` get as their context."""
    wants_json: bool = False
    """The last message must be one JSON value."""
    is_narrowed: bool = False
    """Whether skills have taken tools away, which an agent with tools of its own must heed."""
    earlier: Sequence[Segment] = ()
    """The conversation that it goes on with, oldest first."""
    news: str = ""
    """In place of ``prompt``, for an agent who still has that conversation."""
    turns_before: int = 0
    gets_given: bool = True
    """Whether what the person gave with the task is added, as ``given`` and ``images``."""
    given: str = ""
    images: Sequence[Image] = ()

    @property
    def keeps_system(self) -> bool:
        return bool(self.earlier) and self.earlier[-1].journal["brief"][0] == self.system

    @property
    def output_tool(self) -> str | None:
        return self.output.tool_name if self.output else None
