"""How much one command may use, together with every process that it starts."""

from enum import StrEnum

from django.conf import settings

MEGABYTE = 1024 * 1024


class Ceiling(StrEnum):
    MEMORY = "memory"
    PROCESSES = "processes"
    DISK = "disk"

    @property
    def setting(self) -> str:
        unit = "" if self is Ceiling.PROCESSES else "_MB"
        return f"AGENTWEAVER_COMMAND_{self.name}{unit}"

    @property
    def amount(self) -> int:
        """In bytes, or in processes and threads."""
        return int(getattr(settings, self.setting)) * (1 if self is Ceiling.PROCESSES else MEGABYTE)

    @property
    def explanation(self) -> str:
        figure = f"{getattr(settings, self.setting):,}"
        what = {
            Ceiling.MEMORY: f"the memory ceiling of {figure} MB",
            Ceiling.PROCESSES: f"the ceiling of {figure} processes and threads",
            Ceiling.DISK: f"the disk ceiling of {figure} MB; what it wrote in the worktree remains",
        }
        return f"It was stopped at {what[self]}. A site admin can raise {self.setting}."
