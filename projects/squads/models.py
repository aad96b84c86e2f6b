import hashlib
import uuid
from typing import Self

from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils.text import slugify

from projects.models import Project
from projects.people.accounts.models import User

MAX_NAME_LENGTH = 60
MAX_TITLE_LENGTH = 100
MAX_SUMMARY_LENGTH = 500
MAX_CHARTER_LENGTH = 32_768
MAX_MEMBERS = 50
DEFAULT_UNIVERSE = "stars"


def name_key(name: str) -> str:
    """Names with the same key are the same name. It is also the member's folder in the mirror."""
    return slugify(name, allow_unicode=True)


class Tier(models.TextChoices):
    """How capable a model the work needs."""

    FAST = "fast"
    STANDARD = "standard"
    DEEP = "deep"


class Squad(models.Model):
    """What a project's members have in common."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    universe = models.SlugField(default=DEFAULT_UNIVERSE, db_index=False)
    tier_models = models.JSONField(default=dict, blank=True, help_text="Model names, by tier.")
    is_customised = models.BooleanField(
        default=False, help_text="Someone has cast or edited the team, so it is mirrored."
    )
    is_cast = models.BooleanField(
        default=False, help_text="A roster has replaced the starter squad, so nobody is on call."
    )

    def __str__(self) -> str:
        return f"Squad of {self.project}"

    @classmethod
    def of(cls, project: Project) -> "Squad":
        return cls.objects.filter(project=project).first() or cls(project=project)


class MemberQuerySet(models.QuerySet["Member"]):
    def active(self) -> Self:
        return self.filter(status=Member.Status.ACTIVE)

    def assignable(self) -> Self:
        """Those who can be given a workflow's step. Built-in members have jobs of their own."""
        return self.active().filter(is_built_in=False)


class Member(models.Model):
    """A named agent. Title, charter and tier start as its role's, and are its own from then on."""

    class Status(models.TextChoices):
        ACTIVE = "active"
        RETIRED = "retired"

    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    role_id = models.SlugField(max_length=100, db_index=False)
    role_title = models.CharField(max_length=MAX_TITLE_LENGTH)
    summary = models.CharField(max_length=MAX_SUMMARY_LENGTH, blank=True)
    charter = models.TextField(max_length=MAX_CHARTER_LENGTH)
    tier = models.CharField(max_length=10, choices=Tier, default=Tier.STANDARD)
    model = models.CharField(max_length=200, blank=True, help_text="Used in place of the tier's.")
    status = models.CharField(max_length=10, choices=Status, default=Status.ACTIVE)
    is_built_in = models.BooleanField(default=False)
    position = models.IntegerField(default=0, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    last_step_at = models.DateTimeField(null=True, blank=True, editable=False)

    objects = MemberQuerySet.as_manager()

    class Meta:
        ordering = ["is_built_in", "position", "pk"]
        constraints = [
            models.UniqueConstraint(
                "project",
                Lower("name"),
                name="one_member_per_name",
                violation_error_message="The squad already has a member of this name.",
            ),
            models.UniqueConstraint(
                fields=["project", "role_id"],
                condition=models.Q(is_built_in=True),
                name="one_built_in_per_role",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.role_title})"

    def get_absolute_url(self) -> str:
        return reverse("squads:member", args=[self.project_id, self.name])

    @property
    def is_active(self) -> bool:
        return self.status == self.Status.ACTIVE

    @property
    def charter_path(self) -> str:
        return f".squad/agents/{name_key(self.name)}/charter.md"

    @property
    def charter_revision(self) -> str:
        return hashlib.sha256(self.charter.encode()).hexdigest()[:16]


class Change(models.Model):
    """One line of a member's history."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="changes")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    description = models.TextField()
    previous_charter = models.TextField(blank=True, help_text="The text that it replaced, if any.")
    is_handwritten = models.BooleanField(default=False, help_text="A person wrote the new charter.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.description


class Proposal(models.Model):
    """A suggested roster. Nothing in it reaches an agent until an owner confirms it."""

    class Mode(models.TextChoices):
        SCENARIO = "scenario", "From a scenario"
        FREE_TEXT = "free_text", "From a goal"
        ANALYSIS = "analysis", "From the repository"
        MANUAL = "manual", "By hand"
        IMPORT = "import", "From .squad/team.md"

    class Status(models.TextChoices):
        OPEN = "open"
        CONFIRMED = "confirmed"
        DISCARDED = "discarded"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="casting_proposals")
    mode = models.CharField(max_length=10, choices=Mode)
    universe = models.SlugField(db_index=False)
    seats = models.JSONField()
    rationale = models.TextField(blank=True)
    warnings = models.JSONField(default=list, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    revision = models.PositiveIntegerField(default=1)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"Proposal {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("squads:proposal", args=[self.project_id, self.pk])
