from typing import Self

from django.db import models

from runs.models.run import Run
from runs.models.step import Step
from workflows.language import Node, Workflow

_STATUS_BY_STEP: dict[str, str] = {
    Step.Status.RUNNING: "running",
    Step.Status.WAITING: "blocked",
    Step.Status.COMPLETED: "assemble_ready",
}


class WorkPlanQuerySet(models.QuerySet["WorkPlan"]):
    def divisions(self) -> Self:
        """Those that share work out, each subtask being a part of it."""
        return self.exclude(kind=WorkPlan.Kind.ATTEMPTS)

    def attempts(self) -> Self:
        """Those whose subtasks each try the whole step."""
        return self.filter(kind=WorkPlan.Kind.ATTEMPTS)


class WorkPlan(models.Model):
    """One round of work at one node: a fan's branches, subtasks that were planned, or attempts."""

    class Kind(models.TextChoices):
        COORDINATED = "coordinated"
        COMPOSED = "composed"
        FAN = "fan"
        ATTEMPTS = "attempts"

    class Status(models.TextChoices):
        PLANNED = "planned"
        DISPATCHING = "dispatching"
        ASSEMBLING = "assembling"
        COMPLETE = "complete"

    run = models.ForeignKey(Run, models.CASCADE, related_name="plans")
    node_id = models.TextField()
    kind = models.CharField(max_length=20, choices=Kind)
    status = models.CharField(max_length=20, choices=Status, default=Status.PLANNED)
    reason = models.TextField(
        blank=True, help_text="Why the work is divided in this way, or why an attempt was kept."
    )

    base_commit = models.CharField(max_length=64, blank=True)
    context = models.TextField(blank=True, help_text="What every child is told, fixed at dispatch.")

    joined_output = models.TextField(blank=True)
    tree_hash = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = WorkPlanQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Plan {self.pk} at {self.node_id}"

    @property
    def part_in_place(self) -> "Subtask | None":
        """The only part, which the run carries out itself. Release 0.1.0 gave even that a child."""
        parts = list(self.subtasks.all())
        is_in_place = self.kind != self.Kind.FAN and len(parts) == 1 and not parts[0].child_id
        return parts[0] if is_in_place else None

    @property
    def stop_reason(self) -> str | None:
        """Why the run ended before this plan was complete, if it did."""
        is_stopped = self.run.ended_at and self.status != self.Status.COMPLETE
        return self.run.status_reason if is_stopped else None

    @property
    def reported_status(self) -> str:
        return "assembly_failed" if self.stop_reason else self.status


class Subtask(models.Model):
    plan = models.ForeignKey(WorkPlan, models.CASCADE, related_name="subtasks")
    ordinal = models.PositiveSmallIntegerField()
    key = models.TextField(
        help_text="The planner's id for it, the id of a fan's branch, or the number of an item."
    )
    title = models.TextField()
    scope = models.TextField(blank=True)
    agent_name = models.CharField(max_length=100)
    depends_on = models.JSONField(default=list, blank=True, help_text="Keys within the plan.")
    item = models.JSONField(null=True, blank=True, help_text="Under a for_each: what it is for.")
    output_paths = models.JSONField(default=list, blank=True)
    child = models.OneToOneField(
        Run, models.SET_NULL, null=True, blank=True, related_name="subtask"
    )
    step = models.ForeignKey(
        Step,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Of a plan's only part: the step that carries it out, in place of a child.",
    )
    checks = models.JSONField(
        default=dict, blank=True, help_text="Of an attempt: what the checks found on its tree."
    )
    is_kept = models.BooleanField(default=False, help_text="Of an attempt: it was the best.")

    class Meta:
        ordering = ["plan", "ordinal"]
        constraints = [models.UniqueConstraint(fields=["plan", "key"], name="one_subtask_per_key")]

    def __str__(self) -> str:
        return self.title

    def branch_in(self, workflow: Workflow) -> Node:
        """Of a fan: the node that it carries out."""
        fan_out = workflow.node(self.plan.node_id)
        return workflow.branches_of(fan_out)[0] if fan_out.for_each else workflow.node(self.key)

    @property
    def heading(self) -> str:
        """Stands above its report among those of its plan."""
        return f"### {self.title} ({self.agent_name})"

    @property
    def status(self) -> str:
        if self.step:
            return _STATUS_BY_STEP.get(self.step.status, "failed")
        if self.child is None:
            return "assemble_ready" if self.is_carried_over else "pending"
        if self.child.ended_at:
            return "assemble_ready" if self.is_ready else "failed"
        waiting = {Run.Status.PENDING: "dispatched", Run.Status.PAUSED: "blocked"}
        return waiting.get(Run.Status(self.child.status), "running")

    @property
    def is_carried_over(self) -> bool:
        """It was done before this fork began, by the fork's source."""
        is_begun = self.child_id or self.step_id
        return not is_begun and self.plan.status == WorkPlan.Status.COMPLETE

    @property
    def is_ready(self) -> bool:
        return self.child is not None and self.child.status == Run.Status.ASSEMBLE_READY
