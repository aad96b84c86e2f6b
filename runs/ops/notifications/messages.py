"""What a person is told, in the same words by every channel."""

from dataclasses import dataclass

from django.conf import settings
from django.urls import reverse
from django.utils.text import Truncator

from runs.engine.events import scrub
from runs.models import PendingRequest
from runs.web.pages.states import run_state

MAX_TEXT_CHARACTERS = 500


@dataclass(frozen=True)
class Message:
    headline: str
    """Our own words. The rest may be anybody's."""
    project: str
    title: str
    text: str
    path: str

    @property
    def subject(self) -> str:
        return " ".join(f"[{self.project}] {self.headline}: {self.title}".split())

    @property
    def url(self) -> str:
        site = settings.AGENTWEAVER_PUBLIC_URL
        return f"{site}{self.path}" if site else ""


def message_about(request: PendingRequest) -> Message:
    """A child's wait goes by its root run's title, and leads to the page that takes the answer."""
    run = request.run
    root = run.parent or run
    lines = [f"In the part “{run.title}”:" if run.parent else "", request.message]
    lines.append(str(request.details.get("command") or ""))
    project, title, text = scrub([root.project.name, root.title, "\n".join(filter(None, lines))])
    shortened = Truncator(text).chars(MAX_TEXT_CHARACTERS)
    return Message(run_state(run).word, project, title, shortened, run.get_absolute_url())


def trial_message() -> Message:
    text = "A message like this one comes when a run needs you."
    return Message("Test", "Agentweaver", "Notifications work", text, reverse("board:needs_you"))
