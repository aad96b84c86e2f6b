import hashlib
from copy import copy
from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac


@dataclass(frozen=True)
class Scope:
    """How a token narrows its holder. ``role_of`` and ``accessible_to`` enforce it.

    The default narrows nothing, and is the scope of a person who signed in.
    """

    token_id: int | None = None
    read_only: bool = False
    project_id: UUID | None = None
    held_by_site_admin: bool = False

    @property
    def is_narrow(self) -> bool:
        return self.read_only or self.project_id is not None


class User(AbstractUser):
    """A person. A superuser is a site admin, and an owner of every project."""

    session_generation = models.PositiveIntegerField(
        default=0, db_default=0, editable=False, help_text="Raising it ends all their sessions."
    )

    scope = Scope()
    """Not stored: it is set on the instance that a token yields."""

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.scope.is_narrow:
            raise TypeError("A user that a token has narrowed cannot be saved.")
        super().save(*args, **kwargs)

    def get_session_auth_hash(self) -> str:
        """Django ends a session when this no longer equals what it was at sign-in."""
        usual = super().get_session_auth_hash()
        if not self.session_generation:
            return usual
        return salted_hmac(
            f"session {self.session_generation}", usual, algorithm="sha256"
        ).hexdigest()

    @property
    def owns_every_project(self) -> bool:
        """Every one within the scope, that is."""
        return self.is_superuser or self.scope.held_by_site_admin


def digest_of(secret: str) -> str:
    """Secrets here are 256 random bits, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(secret.encode()).hexdigest()


class ApiTokenQuerySet(models.QuerySet["ApiToken"]):
    def usable(self) -> Self:
        current = self.filter(user__is_active=True).exclude(expires_at__lte=timezone.now())
        return current.select_related("user")


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    last_characters = models.CharField(max_length=4, editable=False)
    read_only = models.BooleanField(default=False)
    # No foreign key: projects depend on accounts. A deleted project's token opens nothing.
    project_id = models.UUIDField("project", null=True, blank=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)

    objects = ApiTokenQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    def bearer(self) -> User:
        """The holder, as whoever presents this token may act."""
        user = copy(self.user)
        user.scope = Scope(self.pk, self.read_only, self.project_id, user.is_superuser)
        if user.scope.is_narrow:
            # A site admin's powers reach past any one project, so every check for them must fail.
            user.is_superuser = user.is_staff = False
        return user


class SignInLinkQuerySet(models.QuerySet["SignInLink"]):
    def opened_by(self, secret: str) -> Self:
        return self.filter(
            digest=digest_of(secret), expires_at__gt=timezone.now(), user__is_active=True
        )


class SignInLink(models.Model):
    """A way in without a password. Using it deletes it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="sign_in_links")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField()

    objects = SignInLinkQuerySet.as_manager()

    class Meta:
        verbose_name = "sign-in link"

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"


class RequestCount(models.Model):
    """How much of one minute's allowance of API requests has been taken."""

    caller = models.CharField(max_length=100)
    minute = models.PositiveIntegerField(help_text="Since 1970.")
    taken = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["minute", "caller"], name="one_count_a_minute")
        ]

    def __str__(self) -> str:
        return f"{self.caller} in minute {self.minute}"
