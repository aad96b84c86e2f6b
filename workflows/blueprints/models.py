from typing import Self

from django.db import models
from django.db.models import Q
from django.utils.functional import cached_property

from projects.people.accounts.models import User
from workflows.blueprints.definition import STORED, Definition


class SavedBlueprintQuerySet(models.QuerySet["SavedBlueprint"]):
    def accessible_to(self, user: User) -> Self:
        """A blueprint may hold a private project's charters and prompts, so it starts private."""
        if user.scope.project_id:
            return self.filter(is_shared=True)
        return self.all() if user.is_superuser else self.filter(Q(owner=user) | Q(is_shared=True))


class SavedBlueprint(models.Model):
    """A person's blueprint. What it says is in its versions."""

    id = models.SlugField(primary_key=True, max_length=100)
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    is_shared = models.BooleanField(
        default=False, help_text="Everyone who is signed in can read, use and fork it."
    )
    latest_number = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = SavedBlueprintQuerySet.as_manager()

    def __str__(self) -> str:
        return self.id


class Version(models.Model):
    """Never changed: an edit adds the next one."""

    blueprint = models.ForeignKey(SavedBlueprint, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    content = models.JSONField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["blueprint", "number"], name="one_version_per_number")
        ]

    def __str__(self) -> str:
        return f"{self.blueprint_id}, version {self.number}"

    @cached_property
    def definition(self) -> Definition:
        return STORED.validate_python(self.content)
