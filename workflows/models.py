from django.db import models
from django.urls import reverse

from projects.models import Project
from projects.people.accounts.models import User


class DeletedWorkflow(models.Model):
    """A file in the trash. Live workflows are files in the repository, and have no row."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="deleted_workflows")
    workflow_id = models.TextField()
    name = models.TextField()
    source = models.TextField(help_text="Where its file was, from the project's root.")
    content = models.BinaryField()
    was_allowed = models.BooleanField(help_text="Whether it could be matched to a task.")
    deleted_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    deleted_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name


class SkillProposal(models.Model):
    """An agent's skill. Its words never change, so a person accepts what they have read."""

    class Status(models.TextChoices):
        PENDING = "pending"
        ACCEPTED = "accepted"
        REJECTED = "rejected"
        REPLACED = "replaced", "Replaced by a later one"

    project = models.ForeignKey(Project, models.CASCADE, related_name="skill_proposals")
    skill_id = models.CharField(max_length=64)
    text = models.TextField()
    base_text = models.TextField(blank=True, help_text="The file that the agent read.")
    base_digest = models.CharField(max_length=71, blank=True, help_text="Empty for a new skill.")
    reason = models.TextField()
    author = models.TextField(help_text="The agent, or the label of an action node.")
    run_id = models.UUIDField()
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    was_edited = models.BooleanField(default=False, help_text="It was accepted in other words.")
    resolved_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    resolved_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Proposal for {self.skill_id}"

    def get_absolute_url(self) -> str:
        return reverse("skills:proposal", args=[self.project_id, self.pk])

    @property
    def is_new(self) -> bool:
        return not self.base_digest

    @property
    def is_pending(self) -> bool:
        return self.status == self.Status.PENDING
