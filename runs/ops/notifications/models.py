from django.db import models

from projects.base.secrets.stored import masked
from projects.people.accounts.models import User


class Channel(models.TextChoices):
    """How the server reaches a person. A browser asks for its notifications itself."""

    EMAIL = "email"
    CHAT = "chat"


@masked("encrypted_chat_url")
class Preferences(models.Model):
    """What one person hears of, and how. Their email address is the account's own."""

    class About(models.TextChoices):
        REVIEWS_AND_OWN = "reviews_and_own", "Reviews, and the runs that I start"
        OWN = "own", "Only the runs that I start"
        ALL = "all", "Everything that I can answer"

    user = models.OneToOneField(User, models.CASCADE, related_name="notification_preferences")
    about = models.CharField(max_length=20, choices=About, default=About.REVIEWS_AND_OWN)
    browser = models.BooleanField(default=True)
    encrypted_chat_url = models.TextField(blank=True, editable=False)
    chat_service = models.CharField(max_length=50, blank=True)
    allow_private = models.BooleanField(
        default=False, help_text="Whether the chat address may be private. For site admins."
    )

    class Meta:
        verbose_name_plural = "preferences"

    def __str__(self) -> str:
        return f"Notifications of {self.user}"

    @classmethod
    def of(cls, user: User) -> "Preferences":
        """The defaults, unsaved, for someone who has chosen nothing."""
        return cls.objects.filter(user=user).first() or cls(user=user)
