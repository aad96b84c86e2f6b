import uuid
from functools import lru_cache

from django.db import models
from django.urls import reverse

from projects.models import Project
from projects.people.accounts.models import User
from workflows.language import Loaded, Workflow, load

_load = lru_cache(maxsize=16)(load)


class Draft(models.Model):
    """One person's work on one workflow. Its YAML text is the editor's only state."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="drafts")
    user = models.ForeignKey(User, models.CASCADE, related_name="drafts")
    workflow_id = models.TextField(blank=True, help_text="Empty until it has a file.")
    text = models.TextField(blank=True)
    saved_text = models.TextField(blank=True, help_text="The text when last opened or saved.")
    saved_digest = models.CharField(max_length=100, blank=True)
    position = models.PositiveIntegerField(default=0, help_text="The number of its version.")
    revision = models.PositiveIntegerField(default=0, help_text="Grows with every change.")
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-updated_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "user", "workflow_id"],
                condition=~models.Q(workflow_id=""),
                name="one_draft_per_person_and_workflow",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("editor:draft", args=[self.project_id, self.pk])

    @property
    def loaded(self) -> Loaded:
        return _load(self.text)

    @property
    def name(self) -> str:
        sketch = self.last_sketch()
        return (sketch and (sketch.name or sketch.id)) or self.workflow_id or "Untitled workflow"

    @property
    def is_edited(self) -> bool:
        return self.text != self.saved_text

    @property
    def is_saved(self) -> bool:
        return bool(self.workflow_id) and not self.is_edited

    @property
    def can_undo(self) -> bool:
        return self.versions.filter(number__lt=self.position).exists()

    @property
    def can_redo(self) -> bool:
        return self.versions.filter(number__gt=self.position).exists()

    def last_sketch(self) -> Workflow | None:
        """The graph of the text or, while that does not parse, of the last one that did."""
        if sketch := self.loaded.sketch:
            return sketch
        version = self.versions.filter(number__lt=self.position, parses=True).last()
        return _load(version.text).sketch if version else None


class Version(models.Model):
    """A text that Undo or Redo can return to."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    parses = models.BooleanField()

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["draft", "number"], name="one_draft_version_per_number")
        ]

    def __str__(self) -> str:
        return f"Version {self.number}"
