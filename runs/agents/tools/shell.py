"""The shell, under the project's sandbox policy as it stands at each call."""

from typing import ClassVar

from pydantic import Field

from runs.agents.tools.base import Call, Tool, ToolError
from runs.agents.tools.install import trouble_with
from runs.checks.commands.approval import approved, may_run
from runs.checks.commands.environment import refresh_dependencies
from runs.engine.context import StepContext

SUCCEEDED = "[exit code 0]"


def require_leave(context: StepContext, key: str, command: str) -> None:
    """Raise ``ToolError`` unless the policy allows the command, or a person does."""
    policy = context.settings.sandbox
    if not policy.shell_enabled:
        raise ToolError("The project's sandbox policy turns the shell off.")
    reason = policy.approval_reason(command)
    allowed = may_run(context, key, command) and (
        not reason or approved(context, key, command, reason)
    )
    if not allowed:
        raise ToolError("A person refused this command. Do not try to get round that.")


class RunCommand(Tool):
    """Run a shell command at the top of the repository, and get its output and exit code.

    Each command starts afresh, has no input, and ends with all that it started.
    """

    name = "run_command"
    shell_parameters = ("command",)
    read_only: ClassVar[bool] = False

    command: str = Field(min_length=1, max_length=20_000, pattern=r"^[^\x00]*$")

    @classmethod
    def value_of(cls, result: str) -> str:
        if not result.endswith(SUCCEEDED):
            raise ToolError(result)
        return result.removesuffix(SUCCEEDED).rstrip()

    def run(self, call: Call) -> str:
        context, policy = call.context, call.context.settings.sandbox
        require_leave(context, call.key, self.command)
        trouble = "" if self.read_only else trouble_with(refresh_dependencies(context))

        call.begin_effect()
        result = context.bench.run(
            self.command, network=policy.network_enabled, read_only=self.read_only
        )
        if result.stopped:
            context.lease.raise_if_stopped()
        ending = (
            "stopped at the time limit" if result.timed_out else f"exit code {result.exit_code}"
        )
        if result.ceiling:
            ending = f"stopped at the ceiling on {result.ceiling}"
        preface = trouble and f"{trouble}\n\n"
        return f"{preface}{result.output.rstrip()}\n[{ending}]".lstrip("\n")


class RunReadOnlyCommand(RunCommand):
    """Run a shell command at the top of the repository, which it can read but not change."""

    read_only = True
