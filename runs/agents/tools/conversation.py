"""Tools that touch no file."""

import re

from pydantic import Field

from projects.llm.prompts import as_data
from runs.agents.tools.base import ANY_TOOL, PAGE_CHARACTERS, Call, Offer, Tool, ToolError
from runs.guardrails.screening import Screen
from runs.models import PendingRequest

_FENCE = re.compile(r'<data source="(untrusted: [^"\n]{1,200})">\n(?=.*\n</data>\Z)', re.DOTALL)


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
        output: str = call.context.journal[f"result:{self.output_id}"]
        fence = _FENCE.match(output)
        end = min(self.offset + PAGE_CHARACTERS - 100 - (fence.end() if fence else 0), len(output))
        page = output[self.offset : end]
        if fence:  # Each page of untrusted text says that it is.
            inside = output[max(self.offset, fence.end()) : min(end, output.rfind("\n</data>"))]
            page = as_data(inside, fence[1])
        return f"{page}\n[Characters {self.offset} to {end} of {len(output)}.]"
