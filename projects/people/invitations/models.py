from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from projects.models import Membership, Project, Role
from projects.people.accounts.models import User, digest_of


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def open(self) -> Self:
        """Not expired, and from someone who could still invite."""
        owners = Membership.objects.filter(
            project=OuterRef("project"), user=OuterRef("invited_by"), role=Role.OWNER
        )
        return self.filter(
            Q(invited_by__is_superuser=True) | Exists(owners),
            invited_by__is_active=True,
            expires_at__gt=timezone.now(),
        )

    def opened_by(self, secret: str) -> Self:
        return self.open().filter(digest=digest_of(secret))


class Invitation(models.Model):
    """A role for whoever holds the link. Accepting or revoking it deletes it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role)
    email = models.EmailField(blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    objects = InvitationQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.email or f"Invitation {self.pk}"

    @property
    def admits_newcomers(self) -> bool:
        """Whether someone with no account may make one."""
        return bool(settings.AGENTWEAVER_OWNERS_INVITE_NEWCOMERS or self.invited_by.is_superuser)
