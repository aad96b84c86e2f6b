import os
import posixpath
import uuid
from pathlib import Path
from typing import Self

from django.conf import settings
from django.db import models
from django.urls import reverse

from projects.people.accounts.models import User
from projects.refusals import Conflict

MAX_NAME_LENGTH = 100


class Role(models.IntegerChoices):
    """Each role may do everything that a lower one may."""

    VIEWER = 1
    CONTRIBUTOR = 2
    OWNER = 3


class ProjectQuerySet(models.QuerySet["Project"]):
    def accessible_to(self, user: User, role: Role = Role.VIEWER) -> Self:
        if user.scope.read_only and role > Role.VIEWER:
            return self.none()
        in_scope = self.filter(pk=user.scope.project_id) if user.scope.project_id else self.all()
        if user.owns_every_project:
            return in_scope
        return in_scope.filter(memberships__user=user, memberships__role__gte=role)


class Project(models.Model):
    class Origin(models.TextChoices):
        BLANK = "blank"
        CLONED = "cloned"
        LOCAL = "local"
        DEMO = "demo"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    origin = models.CharField(max_length=10, choices=Origin)
    source_repository = models.CharField(max_length=2000, blank=True)
    working_directory = models.CharField(max_length=2000)
    folder = models.CharField(
        max_length=2000,
        blank=True,
        default="",
        help_text="Where in the repository the project is, such as services/api. Empty at its top.",
    )
    default_branch = models.CharField(
        max_length=255, help_text="Runs start from it and land on it."
    )
    default_workflow_id = models.CharField(max_length=200, blank=True)
    allowed_workflow_ids = models.JSONField(
        null=True, blank=True, help_text="Those that may be matched to a task. Null allows all."
    )
    source_blueprint_id = models.CharField(max_length=100, blank=True)
    model = models.CharField(
        max_length=200, blank=True, help_text="Every agent uses this model, whatever its role."
    )
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    objects = ProjectQuerySet.as_manager()

    class Meta:
        ordering = ["name", "created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("runs:list", args=[self.pk])

    @property
    def path(self) -> Path:
        """The top of the repository's checkout."""
        return Path(self.working_directory)

    @property
    def folder_path(self) -> Path:
        """The project's folder in that checkout. It holds `.agentweaver/` and `.squad/`."""
        path = self.path / self.folder
        # A pull could put a link there, and it could lead anywhere on the server.
        if any((self.path / part).is_symlink() for part in Path(self.folder, "_").parents[:-1]):
            raise Conflict("folder_is_link", f"The project's folder {path} is now behind a link.")
        return path

    def projects_in_repository(self) -> ProjectQuerySet:
        """Itself among them."""
        return Project.objects.filter(working_directory=self.working_directory)

    def folders_in_repository(self) -> set[str]:
        """Its own folder, those of the repository's other projects, and the top."""
        return {"", self.folder, *self.projects_in_repository().values_list("folder", flat=True)}

    def from_top(self, path: str) -> str:
        """People, commands and agents name a path from the project's folder; git, from the top."""
        return posixpath.normpath(posixpath.join(self.folder, path))

    def from_folder(self, path: str) -> str:
        """The reverse of `from_top`. What lies outside the folder begins with `../`."""
        return posixpath.relpath(f"/{path}", f"/{self.folder}")

    @property
    def is_available(self) -> bool:
        """Whether the repository is still where we left it."""
        return os.access(self.path / ".git", os.R_OK)

    @property
    def has_folder(self) -> bool:
        """Whether the repository is there, and the project's folder still in it."""
        return self.is_available and (self.path / self.folder).is_dir()

    @property
    def data_directory(self) -> Path:
        """Our own files for this project: worktrees and the package cache."""
        return Path(settings.AGENTWEAVER_HOME) / "projects" / str(self.pk)

    @property
    def is_demo(self) -> bool:
        return self.origin == self.Origin.DEMO

    def lock(self) -> "Project":
        """Take turns with other writers until the transaction ends. Returns the row as it is now.

        With ``no_key``, PostgreSQL still lets runs add rows that refer to the project.
        """
        return Project.objects.select_for_update(no_key=True).get(pk=self.pk)

    def role_of(self, user: User) -> Role | None:
        """The role in which the user acts, which a token may have lowered or taken away."""
        if user.scope.project_id not in (None, self.pk):
            return None
        highest = Role.VIEWER if user.scope.read_only else Role.OWNER
        if user.owns_every_project:
            return highest
        membership = self.memberships.filter(user=user).first()
        return min(Role(membership.role), highest) if membership else None


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")
        ]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"
