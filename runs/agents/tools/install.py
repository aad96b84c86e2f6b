"""The one way in which an agent adds, removes or upgrades a package."""

from functools import partial

from pydantic import Field

from projects.models import Project
from projects.policies.reading import read_settings
from runs.agents.tools.base import Call, Tool, ToolError
from runs.commands.environment import install
from runs.commands.package_command import run_package_command
from runs.commands.setup import SetUp, environment_for
from runs.wording import named_paths


def trouble_with(set_up: SetUp) -> str:
    """For the agent. Empty if the packages are those that its files ask for."""
    if set_up.refused:
        return (
            f"A person refused to run setup with your changes to {named_paths(set_up.refused)}. "
            "The packages are as they were. Undo those changes, and do without them."
        )
    return set_up.failure and f"Setup failed, so the packages are as they were: {set_up.failure}"


class InstallPackages(Tool):
    """Add, remove or upgrade the project's packages, once a person agrees.

    It runs the project's setup again, with the network. The checks get only what that installs, so
    a package must be in a dependency file. Edit that file first, or give a command that does.
    """

    name = "install_packages"
    needs_agent = True

    command: str = Field(
        "",
        max_length=1000,
        pattern=r"^[^\x00]*$",
        description="Needed where a lock file must change too: the package manager's own command, "
        "such as `npm install left-pad` or `uv add httpx`. It runs first, with the network. "
        "Only its changes to dependency and lock files are kept.",
    )

    @classmethod
    def is_offered_in(cls, project: Project) -> bool:
        return bool(read_settings(project).setup)

    def run(self, call: Call) -> str:
        context, written = call.context, []
        if command := self.command.strip():
            if not context.settings.sandbox.shell_enabled:
                raise ToolError("The shell is turned off. Edit the file, and give no command.")
            ran = context.journal.once(
                f"packages:{call.key}", partial(run_package_command, context, command)
            )
            if ran["problem"]:
                raise ToolError(ran["problem"])
            written = ran["written"]
        commit = context.bench.worktree.interim_snapshot("Before setup").commit
        install(context, commit, set_up := environment_for(context, commit))
        changed = f"The command changed {named_paths(written)}. " if written else ""
        if trouble := trouble_with(set_up):
            raise ToolError(changed + trouble)
        return f"{changed}The packages that the dependency files name are installed."
