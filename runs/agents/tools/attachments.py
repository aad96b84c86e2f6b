"""Reading what a brief leaves out of the task's attachments."""

from pydantic import Field

from projects.llm.prompts import as_data
from runs.agents.tools.base import Call, Result, Tool, ToolError
from runs.agents.tools.files.images import show_image
from runs.agents.tools.pages import numbered_page
from runs.guardrails.screening import Screen
from runs.models import Attachment, Run


def numbered(run: Run) -> dict[int, Attachment]:
    """By number, since every pasted screenshot has the same name."""
    return dict(enumerate(run.attached_files(), 1))


class ReadAttachment(Tool):
    """Read a file that is attached to the task."""

    name = "read_attachment"

    number: int
    start_line: int = Field(1, ge=1)
    containing: str = Field("", description="Only the lines with this text")

    def run(self, call: Call) -> str | Result:
        file = numbered(call.context.run).get(self.number)
        if file is None or file.cleared_at:
            raise ToolError(f"There is no attachment {self.number}.")
        if file.is_image:
            return show_image(file.name, bytes(file.content))
        # Screened whole, or a page could begin in the middle of what a guardrail looks for.
        lines = Screen(call.context).prompt(file.for_models, "an attachment").split("\n")
        page, note = numbered_page(lines, self.start_line, self.containing)
        return Result(as_data(page, f"attachment {self.number}"), note=note) if page else note
