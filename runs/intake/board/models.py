import uuid
from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from projects.models import Project
from projects.people.accounts.models import User
from runs.intake.board.tries import shown_try, tries_by_budget
from runs.models import Run

MAX_TITLE_CHARACTERS = 200
MAX_DESCRIPTION_CHARACTERS = 30_000
MAX_EXTERNAL_ID_CHARACTERS = 255


class Board(models.Model):
    """How a project picks up its Ready tasks. The row is also the lock on all of its tasks."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    max_active_runs = models.PositiveSmallIntegerField(
        "Active runs",
        default=3,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text="No task starts while this many runs are active, however they were started. "
        "A run that waits on a person does not count.",
    )
    max_ready_per_heartbeat = models.PositiveSmallIntegerField(
        "Tasks started at a time",
        default=3,
        validators=[MinValueValidator(1), MaxValueValidator(20)],
        help_text="Ready is looked at every few seconds. Each look starts this many at most.",
    )
    pickup_autopilot = models.BooleanField(
        "Confirm the outcome automatically",
        default=False,
        help_text="Work begins without anyone confirming the Coordinator's reading of the task. "
        "A person still reviews the change before it lands.",
    )
    pickup_auto_approve_tools = models.BooleanField(
        "Approve commands automatically",
        default=False,
        help_text="Commands that would be held for a person run at once, destructive ones "
        "and those with no sandbox included.",
    )

    def __str__(self) -> str:
        return f"Board of {self.project}"

    @classmethod
    def of(cls, project: Project) -> Self:
        """For reading. A project that has never used its board has the defaults, and no row."""
        return cls.objects.filter(project=project).first() or cls(project=project)

    @classmethod
    def lock(cls, project: Project) -> Self:
        """Hold the project's tasks until the transaction ends."""
        return cls.objects.select_for_update().get_or_create(project=project)[0]


SETTINGS = (
    "max_active_runs",
    "max_ready_per_heartbeat",
    "pickup_autopilot",
    "pickup_auto_approve_tools",
)


class TaskQuerySet(models.QuerySet["Task"]):
    def unstarted(self) -> Self:
        """Those that have a card of their own. A started task is shown by its run."""
        states = [state for state in Task.State if state != Task.State.CLAIMED]
        return self.filter(archived_at=None, state__in=states)

    def in_state(self, state: str) -> Self:
        return self.filter(archived_at=None, state=state)


class Task(models.Model):
    class State(models.TextChoices):
        BACKLOG = "backlog"
        READY = "ready"
        CLAIMED = "claimed"
        BLOCKED = "blocked"

    SEARCHED = ("title", "description", "external_id")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="tasks")
    title = models.CharField(max_length=MAX_TITLE_CHARACTERS)
    description = models.TextField(blank=True)
    external_id = models.CharField(max_length=MAX_EXTERNAL_ID_CHARACTERS, blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.BACKLOG)
    rank = models.PositiveIntegerField(default=0, help_text="Within its state. Lowest goes first.")
    problem_code = models.CharField(max_length=60, blank=True)
    problem = models.TextField(blank=True, help_text="Why a blocked task could not start.")
    run = models.OneToOneField(
        Run, models.SET_NULL, null=True, blank=True, related_name="+", help_text="The first try."
    )
    waits_for = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="waiting_tasks",
        help_text="Pickup passes over this task until the other's work has landed.",
    )

    workflow_id = models.TextField(blank=True, help_text="Empty lets the Coordinator choose.")
    workflow_source = models.TextField(blank=True)
    workflow_yaml = models.TextField(
        blank=True, help_text="If set, this text runs, whatever has become of the file."
    )
    inputs = models.JSONField(default=dict, blank=True)
    series = models.CharField(
        max_length=64,
        blank=True,
        help_text="Set by a trigger, and the same for its firings about one thing.",
    )
    slot = models.DateTimeField(null=True, blank=True, help_text="Of the schedule that queued it.")

    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    readied_by = models.ForeignKey(
        User, models.SET_NULL, null=True, blank=True, related_name="+", help_text="Starts the run."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)
    archived_at = models.DateTimeField(null=True, blank=True)

    objects = TaskQuerySet.as_manager()

    class Meta:
        ordering = ["rank", "created_at"]
        indexes = [
            models.Index(fields=["state", "project"], name="tasks_by_state"),
            models.Index(fields=["project", "series"], name="tasks_by_series"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "external_id"],
                condition=~models.Q(external_id=""),
                name="one_task_per_external_id",
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def goal(self) -> str:
        return f"{self.title}\n\n{self.description}".strip()

    @property
    def order_key(self) -> str:
        """Text that sorts as the rank does."""
        return f"{self.rank:010}"

    def current_run(self) -> Run | None:
        """The try that its card shows."""
        if self.run is None:
            return None
        return shown_try(tries_by_budget([self.run.budget_id])[self.run.budget_id])


class ArchivedRun(models.Model):
    """Takes an ended run off the board. It comes back if it is resumed."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    archived_at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.run)
