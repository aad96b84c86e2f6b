from typing import Self
from uuid import UUID

from django.db import models
from django.db.models import F, Q

from memory.actors import Actor, Agent
from memory.records import limited_text
from projects.models import Project

MAX_SUMMARY = 2000


class SessionQuerySet(models.QuerySet["Session"]):
    def open(self) -> Self:
        return self.filter(ended_at=None)

    def visible_to(self, actor: Actor) -> Self:
        if isinstance(actor, Agent):
            return self.filter(Q(run_id=None) | Q(run_id=actor.root_run_id))
        return self

    def current(self, run_id: UUID | None = None) -> "Session | None":
        """The run's own session, or else the project's."""
        sessions = self.open().filter(Q(run_id=None) | Q(run_id=run_id))
        return sessions.order_by(F("run_id").asc(nulls_last=True), "-pk").first()


class Session(models.Model):
    """People keep the project's session. Agents write in their run's, which no other run reads."""

    NOTE_FIELDS = ("focus_area", "active_issues", "summary")

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    session_id = models.CharField(max_length=100)
    run_id = models.UUIDField(null=True, blank=True)
    focus_area = models.CharField(max_length=500, blank=True)
    active_issues = limited_text(MAX_SUMMARY, blank=True)
    summary = limited_text(MAX_SUMMARY, blank=True)
    updated_by = models.CharField(max_length=200)
    started_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    objects = SessionQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["project", "ended_at", "run_id"], name="sessions_by_end")]
        constraints = [
            models.UniqueConstraint(fields=["project", "session_id"], name="one_session_per_id")
        ]

    def __str__(self) -> str:
        return self.focus_area or self.summary or self.active_issues or self.session_id

    @property
    def notes(self) -> dict[str, str]:
        return {name: text for name in self.NOTE_FIELDS if (text := getattr(self, name))}
