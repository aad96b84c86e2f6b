"""What an open run page must be sent to show the run as it is now."""

from collections.abc import Iterator

from django.template.loader import render_to_string

from runs.models import Event
from runs.web.pages.run_page import RunPage
from runs.web.pages.timeline import DELTA, Chapter

REGIONS = (
    "status",
    "actions",
    "byline",
    "request",
    "worktree",
    "decision",
    "verdicts",
    "call",
    "review",
    "conversation",
    "reading",
    "plans",
    "attempts",
    "graph",
    "facts",
    "cost",
    "spending",
)
STEERING_REGIONS = ("steer", "steer_to", "steering")


class Updates:
    """Follows one page. Each piece replaces the element with its id, or joins its ``data-into``."""

    def __init__(self, sequence: int) -> None:
        self.sequence = sequence
        self.may_change = False
        self._sent: dict[str, str] = {}

    def catch_up(self, page: RunPage) -> str:
        run = page.run
        self.may_change = page.may_change
        # What a child hears and spends shows on the parent, but is not in the parent's events.
        of_parts = Event.objects.filter(run__parent=run).exclude(type=DELTA).count()
        have_parts_moved = bool(of_parts) and self._is_new("parts", str(of_parts))
        news = run.events.filter(sequence__gt=self.sequence, sequence__lte=run.last_sequence)
        events = list(news.exclude(type=DELTA))
        pieces = [*self._regions(page)] if events or have_parts_moved else []
        if run.last_sequence != self.sequence:
            pieces += self._timeline(page, events)
        self.sequence = run.last_sequence
        return "".join(pieces)

    def _regions(self, page: RunPage) -> Iterator[str]:
        for name in (*REGIONS, *STEERING_REGIONS):
            html = render_to_string(f"runs/web/regions/{name}.html", page.context)
            if self._is_new(name, html):
                yield html
        for part in page.parts:
            if self._is_new(
                str(part.run.pk), f"{part.pending and part.pending.pk}{page.run.taken_over_at}"
            ):
                yield render_to_string("runs/web/plan/request.html", {**page.context, "part": part})
        if self._is_new("changes", page.changes.version):
            yield render_to_string("runs/web/regions/changes.html", page.context)

    def _is_new(self, name: str, version: str) -> bool:
        before, self._sent[name] = self._sent.get(name), version
        return before != version

    def _timeline(self, page: RunPage, events: list[Event]) -> Iterator[str]:
        touched = {event.step_id for event in events}
        for item in page.timeline:
            if isinstance(item, Event):
                if item.sequence > self.sequence:
                    yield render_to_string("runs/web/timeline/note.html", {"note": item})
            elif item.step.pk in touched or item is page.chapters[-1] or not item.step.ended_at:
                yield from self._chapter(page, item, events)

    def _chapter(self, page: RunPage, chapter: Chapter, events: list[Event]) -> Iterator[str]:
        context = {**page.context, "chapter": chapter}
        if any(_starts(event, chapter) for event in events):
            yield render_to_string("runs/web/timeline/chapter.html", context)
            return
        if events:
            yield render_to_string("runs/web/timeline/heading.html", context)
            entries = chapter.entries_since(self.sequence)
            yield render_to_string(
                "runs/web/timeline/entries.html", {**context, "entries": entries}
            )
        yield render_to_string("runs/web/timeline/ending.html", context)


def _starts(event: Event, chapter: Chapter) -> bool:
    is_its_own = event.step_id == chapter.step.pk and event.type == "workflow.step"
    return is_its_own and event.payload["status"] == "started"
