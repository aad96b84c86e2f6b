"""The file tools. They run in the server's process, confined by ``workspace.files``."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

import re2
from pydantic import Field

from runs.agents.tools.base import PAGE_CHARACTERS, Call, Tool, ToolError
from runs.checks.gates.confinement import scope_of
from runs.workspace.files import OutsideWorktree, open_file, resolve

MAX_FILE_BYTES = 5 * 1024 * 1024
MAX_LISTED = 2000
MAX_MATCHES = 200
NO_FILES, NO_MATCHES = "No files.", "No matches."
_NO_LINES = re.compile(r"\[The file has \d+ lines\.\]")
_MORE_LINES = re.compile(r"\[The file has \d+ lines\. Go on with start_line=\d+\.\]\Z")


class ReadFile(Tool):
    """Read a text file. A long one comes a page at a time."""

    name = "read_file"
    for_reviewers = True

    path: str = Field(description="Relative to the top of the repository.")
    start_line: int = Field(1, ge=1)

    @classmethod
    def value_of(cls, result: str) -> str:
        if _MORE_LINES.search(result):  # A later step would take the page for the whole file.
            raise ToolError(f"The file is longer than a page of {PAGE_CHARACTERS:,} characters.")
        return "" if _NO_LINES.fullmatch(result) else result

    def run(self, call: Call) -> str:
        lines = _read(call, self.path).splitlines(keepends=True)
        page: list[str] = []
        size = 0
        for line in lines[self.start_line - 1 :]:
            size += len(line)
            if page and size > PAGE_CHARACTERS - 100:
                following = self.start_line + len(page)
                page.append(
                    f"[The file has {len(lines)} lines. Go on with start_line={following}.]"
                )
                break
            page.append(line)
        return "".join(page) or f"[The file has {len(lines)} lines.]"


class WriteFile(Tool):
    """Create a file, or replace all of one. Missing directories are made."""

    name = "write_file"

    path: str = Field(description="Relative to the top of the repository.")
    content: str = Field(max_length=MAX_FILE_BYTES)

    def run(self, call: Call) -> str:
        _write(call, self.path, self.content)
        return f"Wrote {self.path}."


class EditFile(Tool):
    """Replace one passage of a file. old_text must occur in it exactly once."""

    name = "edit_file"

    path: str = Field(description="Relative to the top of the repository.")
    old_text: str = Field(min_length=1)
    new_text: str

    def run(self, call: Call) -> str:
        call.begin_effect()
        text, old, new = _read(call, self.path), self.old_text, self.new_text
        if text.count("\r\n") == text.count("\n") > 0:  # Models write LF whatever the file has.
            old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
        match text.count(old):
            case 0:
                raise ToolError("old_text is not in the file. Read it again, and copy it exactly.")
            case 1:
                _write(call, self.path, text.replace(old, new))
                return f"Edited {self.path}."
            case times:
                raise ToolError(f"old_text occurs {times} times. Add the lines around it.")


class ListFiles(Tool):
    """List the files under a directory, at any depth, leaving out those that git ignores."""

    name = "list_files"
    for_reviewers = True

    path: str = "."
    glob: str = Field("*", description='Such as "*.py".')

    @classmethod
    def value_of(cls, result: str) -> str:
        return "" if result == NO_FILES else result

    def run(self, call: Call) -> str:
        names = _files_under(call, self.path, self.glob)
        more = [f"[{len(names) - MAX_LISTED} more. Narrow the path.]"] * (len(names) > MAX_LISTED)
        return "\n".join(names[:MAX_LISTED] + more) or NO_FILES


class SearchFiles(Tool):
    """Find the lines that match a regular expression (RE2 syntax)."""

    name = "search_files"
    for_reviewers = True

    pattern: str = Field(min_length=1, max_length=1000)
    path: str = "."
    glob: str = Field("*", description='Such as "*.py".')

    @classmethod
    def value_of(cls, result: str) -> str:
        return "" if result == NO_MATCHES else result

    def run(self, call: Call) -> str:
        matches = list(islice(self._matches(call), MAX_MATCHES + 1))
        if len(matches) > MAX_MATCHES:
            matches[-1] = "[There are more. Narrow the search.]"
        return "\n".join(matches) or NO_MATCHES

    def _matches(self, call: Call) -> Iterator[str]:
        options = re2.Options()
        options.log_errors = False
        try:
            pattern = re2.compile(f"(?m){self.pattern}", options)
        except re2.error as error:
            raise ToolError("The pattern is not a valid RE2 expression.") from error
        for name in _files_under(call, self.path, self.glob):
            try:
                text = _read(call, name)
            except (ToolError, OutsideWorktree, OSError):
                continue
            if pattern.search(text):
                for number, line in enumerate(text.splitlines(), 1):
                    if pattern.search(line):
                        yield f"{name}:{number}: {line[:300]}"


def _read(call: Call, path: str) -> str:
    with open_file(call.context.bench.worktree.path, path) as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ToolError("The file is larger than 5 MiB. Use a command to look at part of it.")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        raise ToolError("The file is not UTF-8 text.") from error


def _write(call: Call, path: str, text: str) -> None:
    root = call.context.bench.worktree.lend()
    scope = scope_of(call.context.run, call.context.step)
    if objection := scope.objection(resolve(root, path).relative_to(root).as_posix()):
        raise ToolError(objection)
    content, before = text.encode(), b""
    with suppress(FileNotFoundError), open_file(root, path) as file:
        before = file.read(MAX_FILE_BYTES)
    if objection := scope.marks.objection(before, content):
        raise ToolError(objection)
    with open_file(root, path, "wb") as file:
        file.write(content)


def _files_under(call: Call, path: str, glob: str) -> list[str]:
    worktree = call.context.bench.worktree
    top = resolve(worktree.path, path).relative_to(worktree.path)
    return [
        name
        for name in worktree.visible_files()
        if Path(name).is_relative_to(top)
        and (fnmatch(name, glob) or fnmatch(Path(name).name, glob))
    ]
