"""What proposals, decisions and memories have in common: where each came from, and its past."""

import re
from typing import Any
from uuid import UUID

from django.core.serializers.json import DjangoJSONEncoder
from django.core.validators import MaxLengthValidator
from django.db import models
from django.utils import timezone
from django.utils.text import normalize_newlines

from memory.actors import Actor, Agent
from projects.base.secrets.masking import mask_run_credentials
from projects.models import Project
from projects.refusals import Conflict, Refusal, require_valid

MAX_CONTENT = 4000
MAX_RECORDS_PER_RUN = 50

# Tags and runs of selectors or zero-width characters spell text that a model reads and a page does
# not show, and overrides reorder it. The joiners and marks that scripts and emoji need can stay.
_HIDDEN = re.compile(
    r"[\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]+"
    r"|[\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]{3,}"
)


class Provenance(models.TextChoices):
    HUMAN = "human"
    RUN = "run"
    LEGACY = "legacy"


class Trust(models.TextChoices):
    PENDING = "pending"
    APPROVED = "approved"
    LEGACY = "legacy"


class QuotaReached(Refusal):
    status = 429


def limited_text(limit: int = MAX_CONTENT, *, blank: bool = False) -> "models.TextField[str, str]":
    return models.TextField(max_length=limit, validators=[MaxLengthValidator(limit)], blank=blank)


class Record(models.Model):
    """The defaults are those of a row that no action made, such as one loaded from elsewhere."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    provenance = models.CharField(max_length=10, choices=Provenance, default=Provenance.LEGACY)
    author = models.CharField(max_length=200, blank=True)
    run_id = models.UUIDField(null=True, blank=True, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    @property
    def origin(self) -> dict[str, Any]:
        """For a record that is made from this one."""
        return {"provenance": self.provenance, "author": self.author, "run_id": self.run_id}

    @origin.setter
    def origin(self, origin: dict[str, Any]) -> None:
        self.provenance, self.author = origin["provenance"], origin["author"]
        self.run_id = UUID(str(origin["run_id"])) if origin["run_id"] else None


class TrustedRecord(Record):
    REVISED_FIELDS: tuple[str, ...]
    WORDS: tuple[str, ...]
    """Those of the revised fields whose writer is the record's author."""

    revisions: "models.Manager[Any]"

    trust = models.CharField(max_length=10, choices=Trust, default=Trust.LEGACY)
    approved_by = models.CharField(max_length=200, blank=True)
    approved_at = models.DateTimeField(null=True, blank=True)
    revision = models.PositiveIntegerField(default=1)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True

    @property
    def snapshot(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.REVISED_FIELDS}

    def name_author(self, editor: Actor, before: dict[str, Any]) -> None:
        """New words are the editor's. Those of an earlier revision stay with whoever wrote them."""

        def has_same_words(snapshot: dict[str, Any]) -> bool:
            return all(snapshot[name] == getattr(self, name) for name in self.WORDS)

        if has_same_words(before) or self.trust == Trust.LEGACY:
            return
        known = (each.origin for each in self.revisions.all() if has_same_words(each.snapshot))
        self.origin = next(filter(None, known), origin_of(editor))

    def save_revision(self, author: str) -> None:
        self.tidy()
        self.save()
        self.revisions.create(
            number=self.revision, snapshot=self.snapshot, origin=self.origin, author=author
        )

    def tidy(self) -> None:
        check(self)

    def mark_approved(self, actor: Actor) -> None:
        self.trust, self.approved_by, self.approved_at = Trust.APPROVED, str(actor), timezone.now()

    def hold(self, expected_revision: int | None = None) -> None:
        """Lock the row and read it afresh. Refuse if it is no longer what the caller saw."""
        self.refresh_from_db(from_queryset=type(self)._default_manager.select_for_update())
        if expected_revision not in (None, self.revision):
            raise Conflict(
                "revision_conflict",
                f"This was changed in the meantime, and is now at revision {self.revision}. "
                "Read it again first.",
                current_revision=self.revision,
            )


class Revision(models.Model):
    number = models.PositiveIntegerField()
    snapshot = models.JSONField()
    origin = models.JSONField(
        default=dict, encoder=DjangoJSONEncoder, help_text="Whose words the snapshot holds."
    )
    author = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True
        ordering = ["-number"]

    def __str__(self) -> str:
        return f"Revision {self.number}"


def origin_of(actor: Actor) -> dict[str, Any]:
    if isinstance(actor, Agent):
        return {"provenance": Provenance.RUN, "author": actor.name, "run_id": actor.run_id}
    return {"provenance": Provenance.HUMAN, "author": str(actor), "run_id": None}


def legible(text: str) -> str:
    """What an owner approves must be all that the agents read. Hidden text leaves a mark."""
    return _HIDDEN.sub("\N{REPLACEMENT CHARACTER}", normalize_newlines(text))


def check(record: models.Model) -> None:
    """Tidy the record's text, and refuse the first field that is not fit to store."""
    fields = record._meta.concrete_fields
    for field in fields:
        if isinstance(text := getattr(record, field.attname), str):
            if "\0" in text:
                message = f"{field.name}: This holds a NUL character."
                raise Refusal("invalid_request", message, field=field.name)
            setattr(record, field.attname, mask_run_credentials(legible(text)).strip())
    require_valid(
        record, "invalid_request", exclude=[field.name for field in fields if field.is_relation]
    )


def check_quota(made_by_run: models.QuerySet[Any]) -> None:
    """An agent in a loop must not bury what people have to review."""
    if made_by_run.count() >= MAX_RECORDS_PER_RUN:
        what = made_by_run.model._meta.verbose_name_plural
        raise QuotaReached("run_quota_reached", f"A run may add {MAX_RECORDS_PER_RUN} {what}.")
