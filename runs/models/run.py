import textwrap
import uuid
from typing import TYPE_CHECKING, Self

from django.db import models
from django.urls import reverse
from django.utils.functional import cached_property

from projects.llm.budgets.allowances import Allowance, allowance
from projects.llm.budgets.models import Scope
from projects.llm.providers.models import ModelCall, ModelCallQuerySet, Usage
from projects.models import Project
from projects.people.accounts.models import User
from projects.repository.git import WORK_BRANCH_PREFIX
from runs.models.attachment import Attachment, AttachmentQuerySet
from workflows.editor.running import TRIED_STEP

if TYPE_CHECKING:
    from runs.models.request import PendingRequest

PULL_REQUEST_STATE = "delivery__tracked__state"


class RunQuerySet(models.QuerySet["Run"]):
    def accessible_to(self, user: User) -> Self:
        return self.filter(project__in=Project.objects.accessible_to(user))

    def roots(self) -> Self:
        return self.filter(parent=None)

    def family_of(self, run_id: uuid.UUID) -> Self:
        """A run and its children. A child has none of its own."""
        return self.filter(models.Q(pk=run_id) | models.Q(parent=run_id))

    def without_step_tries(self) -> Self:
        """Found apart, in their own index, so that no other run's row is read."""
        return self.exclude(pk__in=Run.objects.filter(workflow_source=TRIED_STEP).values("pk"))

    def unfinished(self) -> Self:
        return self.filter(ended_at=None)


class Run(models.Model):
    """One walk through one pinned workflow."""

    class Status(models.TextChoices):
        PENDING = "pending", "Queued"
        IN_PROGRESS = "in_progress", "Running"
        AWAITING_REVIEW = "awaiting_review", "Needs review"
        PAUSED = "paused", "Paused"
        MERGING = "merging", "Merging"
        MERGED = "merged", "Merged"
        COMPLETED = "completed", "Completed"
        ASSEMBLE_READY = "assemble_ready", "Ready to assemble"
        DECLINED = "declined", "Declined"
        FAILED = "failed", "Failed"
        MAX_TURNS = "max_turns", "Out of turns"
        CANCELLED = "cancelled", "Cancelled"

    PROBLEMS = (Status.FAILED, Status.MAX_TURNS)
    """The ends at which the work stopped short, though nobody chose that."""
    UNSUCCESSFUL = (*PROBLEMS, Status.CANCELLED, Status.DECLINED)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    task = models.TextField()
    inputs = models.JSONField(default=dict, blank=True)
    context = models.JSONField(
        default=dict, blank=True, help_text="The inputs, and what steps have added to them."
    )
    model = models.CharField(max_length=200, blank=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    auto_approve_tools = models.BooleanField(default=False)
    parent = models.ForeignKey(
        "self", models.CASCADE, null=True, blank=True, related_name="children"
    )
    retried_from = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="retries"
    )
    follows = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="follow_ups"
    )
    forked_from = models.ForeignKey(
        "runs.Step",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="forks",
        help_text="The step of another run that this one began by taking again.",
    )
    reverts = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="revert_runs",
        help_text="The run whose landed change this one undoes.",
    )
    attachments = models.ManyToManyField(Attachment, blank=True, related_name="runs")
    slot = models.DateTimeField(null=True, blank=True, help_text="Of the schedule that started it.")
    budget_id = models.UUIDField(
        default=uuid.uuid4, help_text="Runs with the same id share one budget."
    )

    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING)
    status_reason = models.CharField(max_length=60, blank=True)
    status_message = models.TextField(blank=True)
    summary = models.TextField(blank=True)

    # Empty only until the Coordinator has chosen a workflow.
    workflow_id = models.TextField(blank=True)
    workflow_name = models.TextField(blank=True)
    workflow_source = models.TextField(blank=True)
    pinned_yaml = models.TextField(blank=True)
    pin_version = models.PositiveSmallIntegerField(default=0)
    pin_digest = models.CharField(max_length=71, blank=True)
    starting_rules = models.JSONField(
        default=dict, blank=True, help_text="The project's commands and policies when it started."
    )

    target_branch = models.CharField(max_length=255)
    base_commit = models.CharField(max_length=64)
    base_tree = models.CharField(max_length=64)
    uncommitted_work = models.CharField(
        max_length=64,
        blank=True,
        help_text="A commit of the person's own edits, with which the change began.",
    )
    head_commit = models.CharField(max_length=64)
    tree_hash = models.CharField(max_length=64)
    landed_commit = models.CharField(max_length=64, blank=True)
    landed_tree = models.CharField(
        max_length=64, blank=True, help_text="The run's own tree when it landed."
    )
    conflicts = models.JSONField(
        default=dict,
        blank=True,
        help_text="Files that conflicted, with their lines that look like markers.",
    )
    queue_place = models.PositiveIntegerField(
        null=True,
        blank=True,
        db_index=True,
        help_text="In its branch's merge queue. The lowest lands first.",
    )

    sandbox = models.CharField(max_length=20, blank=True)
    is_set_up = models.BooleanField(default=False)
    dependencies = models.CharField(
        max_length=100, blank=True, help_text="Fingerprint of the files that setup last saw."
    )

    lease_owner = models.CharField(max_length=200, blank=True)
    lease_token = models.PositiveIntegerField(default=0)
    claimable_at = models.DateTimeField(
        null=True,
        blank=True,
        db_index=True,
        help_text="The end of the lease or of a timed wait. Empty while only a person can help.",
    )
    attended_until = models.DateTimeField(
        null=True, blank=True, help_text="Until then a terminal drives the run, not the workers."
    )
    taken_over_at = models.DateTimeField(
        null=True, blank=True, help_text="From then until it is handed back, no agent works."
    )
    taken_over_by = models.ForeignKey(
        User, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    recoveries = models.PositiveSmallIntegerField(default=0)
    cancel_requested_at = models.DateTimeField(null=True, blank=True)
    cancel_reason = models.CharField(max_length=30, blank=True)
    last_sequence = models.PositiveIntegerField(default=0)

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        # A row is kilobytes long, so lists are filtered and counted within these alone.
        indexes = [
            models.Index(fields=["project", "-created_at"], name="runs_newest_first"),
            models.Index(fields=["project", "parent", "-created_at"], name="roots_newest_first"),
            models.Index(
                fields=["project", "ended_at", "parent", "status", "budget_id", "id"],
                name="runs_by_end",
            ),
            models.Index(fields=["budget_id", "parent", "ended_at"], name="runs_by_budget"),
            models.Index(
                fields=["id"], condition=models.Q(workflow_source=TRIED_STEP), name="step_tries"
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("runs:detail", args=[self.pk])

    @property
    def title(self) -> str:
        line = self.task.partition("\n")[0].strip()
        return line if len(line) <= 72 else textwrap.wrap(line, 71)[0] + "…"

    @property
    def brief(self) -> str:
        """What the task says beyond its title."""
        first, _, rest = self.task.partition("\n")
        return rest.strip() if first.strip() == self.title else self.task

    @property
    def worktree_branch(self) -> str:
        return f"{WORK_BRANCH_PREFIX}{self.pk}"

    @property
    def is_pinned(self) -> bool:
        return bool(self.pin_digest)

    @property
    def is_step_try(self) -> bool:
        """It is in the pin, so the run's children, retries, follow-ups and forks are tries too."""
        return self.workflow_source == TRIED_STEP

    @property
    def has_changes(self) -> bool:
        return self.tree_hash != self.base_tree

    @property
    def has_unlanded_changes(self) -> bool:
        return self.tree_hash != (self.landed_tree or self.base_tree)

    @property
    def diff_range(self) -> tuple[str, str]:
        """The two commits between which the run's change lies."""
        if self.landed_commit and not self.has_unlanded_changes:
            return f"{self.landed_commit}^", self.landed_commit
        return self.base_commit, self.head_commit

    @cached_property
    def pull_request_state(self) -> str | None:
        """As its forge last gave it. A list of runs reads this along with them."""
        return Run.objects.filter(pk=self.pk).values_list(PULL_REQUEST_STATE, flat=True).first()

    @property
    def is_unsuccessful(self) -> bool:
        return self.status in self.UNSUCCESSFUL

    @property
    def can_be_retried(self) -> bool:
        return self.is_unsuccessful and not self.parent_id and not self.superseded_by()

    @property
    def can_be_followed_up(self) -> bool:
        return bool(self.ended_at) and not self.parent_id and not self.project.is_demo

    @property
    def can_be_forked(self) -> bool:
        return not self.parent_id and not self.project.is_demo

    def tries(self) -> list["Run"]:
        """The first try at this run's task, and every retry that came of it, oldest first."""
        kin = Run.objects.roots().filter(budget_id=self.budget_id).order_by("created_at")
        chains: dict[uuid.UUID | None, list[Run]] = {}
        for run in kin.only("retried_from", "status", "ended_at", "created_at"):
            chains[run.pk] = chains.get(run.retried_from_id, [])
            chains[run.pk].append(run)
        return chains.get(self.pk, [self])

    def superseded_by(self) -> "Run | None":
        """Another try at the same task that has succeeded or still may, or a merged follow-up."""
        tries = self.tries()
        if other := next((run for run in tries if run != self and not run.is_unsuccessful), None):
            return other
        merged = Run.objects.filter(budget_id=self.budget_id, status=Run.Status.MERGED)
        return next((run for run in merged if {*tries} & {*run.earlier_runs()}), None)

    def earlier_runs(self) -> list["Run"]:
        """The run that this one follows up, the one that that follows up, and so on."""
        chain = [self]
        while earlier := chain[-1].follows:
            chain.append(earlier)
        return chain[1:]

    def attached_files(self) -> AttachmentQuerySet:
        """A child has those of its parent."""
        return Attachment.objects.filter(runs=self.parent_id or self.pk).without_content()

    def pending_request(self) -> "PendingRequest | None":
        return self.requests.filter(closed_at=None).first()

    def model_calls(self) -> ModelCallQuerySet:
        """Those of the run and of its children."""
        return ModelCall.objects.filter(run_id__in=Run.objects.family_of(self.pk).values("pk"))

    def usage(self) -> Usage:
        return self.model_calls().totals()

    def models_used(self) -> list[str]:
        return list(self.model_calls().order_by("model").values_list("model", flat=True).distinct())

    def allowance(self) -> Allowance:
        """The budget that it shares with its children, retries and follow-ups."""
        return allowance(Scope.RUN, self.project, self.budget_id)
