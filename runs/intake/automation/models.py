import uuid
from typing import Self

from django.db import models

from projects.models import Project
from projects.people.accounts.models import User
from runs.intake.board.models import Task


class Automation(models.Model):
    """Whether a project's triggers fire, and as whom. The row is also the lock on its firings."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    activated_at = models.DateTimeField(null=True, blank=True)
    activated_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    anyone_may_comment = models.BooleanField(
        default=False, help_text="Otherwise only a collaborator's comment fires a trigger."
    )

    def __str__(self) -> str:
        return f"Automation of {self.project}"

    @classmethod
    def of(cls, project: Project) -> Self:
        """For reading. A project that has never used automation has no row."""
        automation = cls.objects.filter(project=project).first() or cls()
        automation.project = project
        return automation

    @classmethod
    def lock(cls, project: Project) -> Self:
        """Hold off every other firing of the project until the transaction ends."""
        automation = cls.objects.select_for_update().get_or_create(project=project)[0]
        automation.project = project
        return automation

    @property
    def is_active(self) -> bool:
        return self.activated_at is not None


class Consent(models.Model):
    """The version of a cloned project's workflow that an owner lets run unattended."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    workflow_id = models.TextField()
    version = models.CharField(max_length=80)
    triggers = models.JSONField(default=list, help_text="In words, to show what has changed.")
    given_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    given_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "workflow_id"], name="one_consent_each")
        ]

    def __str__(self) -> str:
        return f"{self.workflow_id} in {self.project}"


class Timetable(models.Model):
    """A schedule as it was last seen, and how far it has been followed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    workflow_id = models.TextField()
    schedule = models.JSONField()
    settled_until = models.DateTimeField(help_text="No slot up to here fires. It never goes back.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "workflow_id"], name="one_timetable_each")
        ]

    def __str__(self) -> str:
        return f"{self.workflow_id} in {self.project}"


class Webhook(models.Model):
    """An address at which a signed request starts one workflow."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks")
    workflow_id = models.TextField()
    encrypted_secret = models.TextField(editable=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "workflow_id"], name="one_webhook_each")
        ]

    def __str__(self) -> str:
        return f"{self.workflow_id} in {self.project}"

    @property
    def path(self) -> str:
        return f"/api/webhooks/{self.pk}"


class Receipt(models.Model):
    """A delivery from GitHub has been dealt with. Nothing of its body is kept."""

    delivery_id = models.CharField(max_length=100, primary_key=True)
    fingerprint = models.CharField(max_length=64, db_index=True)
    received_at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.delivery_id


class Firing(models.Model):
    """What one slot or event did to one workflow, and why."""

    class Source(models.TextChoices):
        SCHEDULE = "schedule"
        GITHUB = "github", "GitHub"
        WEBHOOK = "webhook"
        EVENT = "event"

    class Outcome(models.TextChoices):
        FIRED = "fired"
        SKIPPED = "skipped"
        MISSED = "missed"
        DUPLICATE = "duplicate"

    project = models.ForeignKey(Project, models.CASCADE, related_name="firings")
    workflow_id = models.TextField()
    source = models.CharField(max_length=10, choices=Source)
    key = models.CharField(max_length=100, help_text="The slot's period, or the event's digest.")
    likeness = models.CharField(
        max_length=64, blank=True, help_text="The same for an event as delivered and as polled."
    )
    is_polled = models.BooleanField(default=False)
    cause = models.TextField(help_text="The event's name, or the schedule in words.")
    subject = models.TextField(blank=True)
    url = models.TextField(blank=True)
    slot = models.DateTimeField(null=True, blank=True)

    outcome = models.CharField(max_length=10, choices=Outcome)
    reason_code = models.CharField(max_length=60, blank=True)
    reason = models.TextField(blank=True)
    depth = models.PositiveSmallIntegerField(
        default=1, help_text="One more than that of the firing whose run led to this event."
    )
    task = models.OneToOneField(Task, models.SET_NULL, null=True, blank=True, related_name="+")
    earlier_task = models.ForeignKey(
        Task,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The unfinished one that it was skipped for, queued behind or replaced.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["project", "outcome", "created_at"], name="firings_by_time")
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "workflow_id", "source", "key"],
                condition=~models.Q(outcome="duplicate"),
                name="one_firing_per_occasion",
            )
        ]

    def __str__(self) -> str:
        return f"{self.workflow_id}: {self.cause}"
