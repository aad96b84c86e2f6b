import uuid
from typing import Self

from django.db import models
from django.urls import reverse

from projects.models import Project
from projects.people.accounts.models import User


class AttachmentQuerySet(models.QuerySet["Attachment"]):
    def accessible_to(self, user: User) -> Self:
        """Until it goes with a run, a file is for its uploader alone."""
        is_shared = models.Exists(Attachment.objects.filter(pk=models.OuterRef("pk")).sent())
        in_reach = self.filter(project__in=Project.objects.accessible_to(user))
        return in_reach.filter(is_shared | models.Q(created_by=user))

    def sent(self) -> Self:
        return self.exclude(runs=None)

    def unsent(self) -> Self:
        return self.filter(runs=None)

    def kept(self) -> Self:
        return self.filter(cleared_at=None)

    def without_content(self) -> Self:
        return self.defer("content", "for_models")


class Attachment(models.Model):
    """A file that goes with a task. It is stored once, however many runs go on from that task."""

    TEXT = "text/plain"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="attachments")
    name = models.CharField(max_length=255)
    media_type = models.CharField(max_length=20, help_text="By its content, whatever its name.")
    size = models.PositiveIntegerField()
    content = models.BinaryField(help_text="As it was uploaded.")
    for_models = models.TextField(help_text="The text, or the data URI of a copy that fits them.")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    cleared_at = models.DateTimeField(
        null=True, blank=True, help_text="When retention removed the content."
    )

    objects = AttachmentQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("runs:attachment", args=[self.project_id, self.pk])

    @property
    def is_image(self) -> bool:
        return self.media_type != self.TEXT
