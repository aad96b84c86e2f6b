from typing import Any, Self
from urllib.parse import urlsplit

from django.conf import settings
from django.db import models

from projects.base.secrets.stored import masked
from projects.models import Project, ProjectQuerySet
from projects.people.accounts.models import User

MAX_ROUNDS = 20


@masked("encrypted_private_key")
class Server(models.Model):
    """Which GitHub this site talks to, and the site's App there. There is one row at most."""

    api_base = models.CharField("API address", max_length=500)
    app_id = models.CharField("App ID", max_length=100, blank=True)
    app_slug = models.CharField(max_length=200, blank=True)
    encrypted_private_key = models.TextField(blank=True, editable=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_github_server")]

    def __str__(self) -> str:
        return self.api_base

    @classmethod
    def current(cls) -> Self:
        return cls.objects.first() or cls(pk=1, api_base=settings.AGENTWEAVER_GITHUB_API_URL)

    @property
    def has_app(self) -> bool:
        return bool(self.encrypted_private_key)

    @property
    def is_enterprise(self) -> bool:
        return urlsplit(self.api_base).hostname not in (None, "api.github.com")

    def lends_app_to(self, user: User) -> bool:
        """The App reaches every repository it is installed on, whoever asks. So few may ask."""
        return self.has_app and user.is_superuser


@masked("encrypted_token")
class Connection(models.Model):
    """A project's access to one repository, through the site's App or with a token of its own."""

    class Kind(models.TextChoices):
        GITHUB = "github", "GitHub"
        GITEA = "gitea", "Gitea"

    class Delivery(models.TextChoices):
        PULL_REQUEST = "pull_request", "Open a pull request"
        MERGE = "merge", "Merge on this server"

    project = models.OneToOneField(Project, models.CASCADE, related_name="connection")
    forge = models.CharField(max_length=20, choices=Kind, default=Kind.GITHUB)
    allow_private = models.BooleanField(
        default=False, help_text="A site admin gave the address, so it may be a private one."
    )
    api_base = models.CharField(
        max_length=500, help_text="Its credential is never sent to any other address."
    )
    repository = models.CharField(max_length=200, help_text="owner/name")
    repository_id = models.BigIntegerField()
    html_url = models.CharField(max_length=1000)
    clone_url = models.CharField(max_length=1000)
    default_branch = models.CharField(max_length=255)

    installation_id = models.BigIntegerField(null=True, blank=True)
    encrypted_token = models.TextField(blank=True, editable=False)
    token_expires_at = models.DateTimeField(
        null=True, blank=True, help_text="Of an installation's token, which lasts an hour."
    )
    login = models.CharField(max_length=200, help_text="Whom the forge names for what we do.")
    verified_at = models.DateTimeField()
    problem = models.TextField(blank=True, help_text="Why the last verification failed.")

    delivery = models.CharField(max_length=20, choices=Delivery, default=Delivery.MERGE)
    push_unreviewed = models.BooleanField(default=False)
    max_rounds = models.PositiveSmallIntegerField(
        default=5, help_text="Follow-ups in a row that one pull request may start by itself."
    )

    def __str__(self) -> str:
        return self.repository

    @property
    def uses_app(self) -> bool:
        return self.installation_id is not None

    @property
    def opens_pull_requests(self) -> bool:
        return self.delivery == self.Delivery.PULL_REQUEST

    @property
    def is_on_github(self) -> bool:
        return self.forge == self.Kind.GITHUB

    @property
    def forge_name(self) -> str:
        return self.get_forge_display()

    @property
    def repository_key(self) -> dict[str, Any]:
        """The fields by which other rows name the repository. A site has only one GitHub."""
        server = "" if self.is_on_github else self.api_base
        return {"server": server, "repository_id": self.repository_id}

    @property
    def address(self) -> str:
        """What a person would type to connect it."""
        return self.repository if self.is_on_github else self.html_url

    def page_of(self, number: int, *, is_pull: bool = False) -> str:
        folder = ("pull" if self.is_on_github else "pulls") if is_pull else "issues"
        return f"{self.html_url}/{folder}/{number}"


@masked("encrypted_token")
class NamedToken(models.Model):
    """A further token for the connected repository, which a workflow asks for by its name."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="named_tokens")
    name = models.CharField(max_length=64)
    api_base = models.CharField(max_length=500, help_text="It is never sent to any other address.")
    repository_id = models.BigIntegerField()
    encrypted_token = models.TextField(editable=False)
    login = models.CharField(max_length=200)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_token_per_name")
        ]

    def __str__(self) -> str:
        return self.name


def connection_of(project: Project) -> Connection | None:
    return Connection.objects.filter(project=project).first()


def projects_for(repository_full_name: str) -> ProjectQuerySet:
    """The projects that are connected to ``owner/name`` on the GitHub that the site uses now."""
    return Project.objects.filter(
        connection__repository__iexact=repository_full_name,
        connection__api_base=Server.current().api_base,
    )
