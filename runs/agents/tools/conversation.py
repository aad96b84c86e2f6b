"""Tools that touch no file."""

import re

from pydantic import Field

from projects.llm.prompts import as_data
from runs.agents.tools.base import ANY_TOOL, PAGE_CHARACTERS, Call, Offer, Tool, ToolError
from runs.guardrails.screening import Screen
from runs.models import PendingRequest

THE_WEB = "untrusted: the web"
# A line of our own may come before it, and another after.
_FENCED = re.compile(
    r'((?:[^\n]{1,200}\n)??)<data source="(untrusted: [^"\n]{1,200})">\n'
    r"(.*)\n</data>((?:\n[^\n]*)?)",
    re.DOTALL,
)


class AskQuestion(Tool):
    """Ask the person for a decision that is theirs and that the repository does not settle."""

    name = "ask_question"

    question: str = Field(min_length=1, max_length=4000)

    def run(self, call: Call) -> str:
        question = Screen(call.context).output(self.question)
        asked = call.context.ask(f"question:{call.key}", PendingRequest.Kind.QUESTION, question)
        return str(asked.answer["answer"])


class ReadOutput(Tool):
    """Read a page of an earlier result that was cut or hidden."""

    name = "read_output"
    for_reviewers = True
    needs_agent = True
    offered_as = Offer.UNSAID
    follows_up = ANY_TOOL

    output_id: str
    offset: int = Field(0, ge=0, description="In characters")

    def run(self, call: Call) -> str:
        if f"result:{self.output_id}" not in call.context.journal:
            raise ToolError("No tool result of this step has that output_id.")
        return page_of(call.context.journal[f"result:{self.output_id}"], self.offset)


def is_from_the_web(output: str) -> bool:
    return bool((fenced := _FENCED.fullmatch(output)) and fenced[2] == THE_WEB)


def page_of(output: str, offset: int) -> str:
    """Each page of untrusted text says that it is."""
    fenced = _FENCED.fullmatch(output)
    end = min(offset + PAGE_CHARACTERS - 100 - (fenced.start(3) if fenced else 0), len(output))
    page = output[offset:end]
    if fenced:
        before, inside, after = (
            output[max(offset, fenced.start(part)) : min(end, fenced.end(part))]
            for part in (1, 3, 4)
        )
        page = before + as_data(inside, fenced[2]) + after
    return f"{page}\n[Characters {offset} to {end} of {len(output)}.]"
