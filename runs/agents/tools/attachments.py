"""Reading what a brief leaves out of the task's attachments."""

from pydantic import Field

from projects.llm.prompts import as_data
from runs.agents.tools.base import PAGE_CHARACTERS, Call, Result, Tool, ToolError
from runs.agents.tools.files.images import show_image
from runs.guardrails.screening import Screen
from runs.models import Attachment, Run

ROOM_FOR_NOTES = 200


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
        page, note, size, wanted = [], "", 0, self.containing.casefold()
        for number, line in enumerate(lines[self.start_line - 1 :], self.start_line):
            if wanted in line.casefold():
                page.append(f"{number}\t{line}")
                size += len(page[-1]) + 1
            if size > PAGE_CHARACTERS - ROOM_FOR_NOTES and len(page) > 1:
                page.pop()
                note = f"\n[It has {len(lines)} lines. Go on with start_line={number}.]"
                break
        if not page:
            return f"[No line was found. It has {len(lines)}.]"
        return Result(as_data("\n".join(page), f"attachment {self.number}"), note=note)
