"""A run as the workflow editor shows it: states for the canvas, and the Run tab."""

from collections.abc import Iterator
from dataclasses import replace
from uuid import UUID

from django.template.loader import render_to_string

from projects.models import Project
from projects.refusals import Refusal
from runs.engine.pin import digest, pinned_workflow
from runs.models import Event, PendingRequest, Run
from runs.web.pages.progress import trace
from runs.web.pages.run_page import RunPage
from runs.web.pages.timeline import chapters_of
from runs.web.pages.topology import topologies_of
from runs.web.pages.updates import Updates
from workflows.editor.running.watching import WatchedRun
from workflows.language import Edge, Workflow
from workflows.language.calls import SEPARATOR
from workflows.library.entries import Entry


def find_watched_run(project: Project, run_id: UUID) -> WatchedRun | None:
    if (run := project.runs.roots().filter(pk=run_id).first()) is None:
        return None
    try:
        workflow = pinned_workflow(run)
    except Refusal:
        return None
    progress = trace(workflow, chapters_of(run), topologies_of(run))
    drawn = Entry.from_text(run.pinned_yaml.partition(SEPARATOR)[0], "").loaded.sketch or workflow
    taken = set() if run.is_step_try else {_as_drawn(workflow, edge) for edge in progress.taken}
    return WatchedRun(drawn, run.is_step_try, progress.marks, taken, run.task, run.context)


def _as_drawn(workflow: Workflow, edge: Edge) -> Edge:
    """The canvas has one card for all the steps of a called workflow."""
    source, target = (workflow.calls_around(end) for end in (edge.source, edge.target))
    arrival = target[0].id if target else edge.target
    return Edge(source[0].id, arrival) if source else replace(edge, target=arrival)


class EditorUpdates(Updates):
    """The editor has none of this until its socket opens, so the first message holds it all."""

    def catch_up(self, page: RunPage) -> str:
        opening = "" if self._sent else "".join(self._regions(page))
        return opening + super().catch_up(page)

    def _regions(self, page: RunPage) -> Iterator[str]:
        progress = page.progress
        drawn = digest(f"{progress.marks} {sorted(map(str, progress.taken))}")
        shown = page.chapters if page.run.is_step_try else [page.report]
        chapter = next((each for each in shown if each and each.step.is_drawn), None)
        # A try is about its step, and not about what became of the change.
        is_tried = page.run.is_step_try and page.run.status == Run.Status.COMPLETED
        state = chapter.state if chapter and is_tried else page.state
        context = {**page.context, "state": state, "drawn": drawn, "step": chapter and chapter.step}
        pieces = {
            name: render_to_string(f"runs/web/editor/{name}.html", context)
            for name in ("status", "summary", "result")
        }
        own = [(page.run, page.state, page.pending)]
        for run, waiting, pending in (*own, *page.parts):
            wait = {"asker": run, "waiting": waiting, "pending": pending}
            wait["is_answered_here"] = _is_answered_here(page, pending)
            pieces[str(run.pk)] = render_to_string("runs/web/editor/request.html", context | wait)
        return (html for name, html in pieces.items() if self._is_new(name, html))

    def _timeline(self, page: RunPage, events: list[Event]) -> Iterator[str]:
        return iter(())


def _is_answered_here(page: RunPage, pending: PendingRequest | None) -> bool:
    """A decision about a diff is made on the run's page, which has the room for one."""
    if pending is None or page.run.taken_over_at or pending.run.taken_over_at:
        return False
    return pending.kind != PendingRequest.Kind.REVIEW and "revisions" not in pending.details
