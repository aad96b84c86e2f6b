"""Reading a pull request that is under review from git's objects. It is never checked out."""

from pydantic import Field

from projects.llm.prompts import as_data
from runs.agents.tools.base import Call, Result, Tool, ToolError
from runs.agents.tools.pages import numbered_page
from runs.guardrails.screening import Screen
from runs.workspace.changes import as_text, file_at

PROPOSED = "proposed"
"""The journal's entry, with the pull request's ``commit``."""
MAX_BYTES = 2 * 1024 * 1024


class ReadProposedFile(Tool):
    """Read a file as the pull request has it, with line numbers. Paths start at the top."""

    name = "read_proposed_file"

    path: str
    start_line: int = Field(1, ge=1)

    def run(self, call: Call) -> str | Result:
        context = call.context
        commit = context.journal[PROPOSED]["commit"]
        content = file_at(context.bench.repository, commit, self.path, MAX_BYTES)
        if content is None:
            raise ToolError(f"The pull request has no file {self.path}.")
        if b"\0" in content:
            raise ToolError(f"{self.path} is not text.")
        # Screened whole, or a page could begin in the middle of what a guardrail looks for.
        lines = Screen(context).prompt(as_text(content), "a file").removesuffix("\n").split("\n")
        page, note = numbered_page(lines, self.start_line)
        return Result(as_data(page, "untrusted: the pull request"), note=note) if page else note
