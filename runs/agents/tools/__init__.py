"""The built-in tools. A new one is a ``Tool`` subclass and an entry in one of these sets."""

from runs.agents.tools.base import Tool
from runs.agents.tools.conversation import AskQuestion, ReadOutput
from runs.agents.tools.files import EditFile, ListFiles, ReadFile, SearchFiles, WriteFile
from runs.agents.tools.github import ReadGitHubItem
from runs.agents.tools.memory import (
    AcknowledgeMessage,
    RecordMemory,
    SearchMemory,
    SendMessage,
    SubmitDecision,
    UpdateSession,
)
from runs.agents.tools.shell import RunCommand, RunReadOnlyCommand

Tools = tuple[type[Tool], ...]

CONFERRING: Tools = (SearchMemory, SubmitDecision, SendMessage, AcknowledgeMessage)
READING: Tools = (ReadFile, ListFiles, SearchFiles, ReadOutput, ReadGitHubItem, *CONFERRING)
REVIEWING: Tools = (*READING, RunReadOnlyCommand)
WRITING: Tools = (
    *READING,
    WriteFile,
    EditFile,
    RunCommand,
    AskQuestion,
    RecordMemory,
    UpdateSession,
)
