"""Run and Try. As gestures they wait for typed text, and are refused if the page is behind."""

from collections.abc import Mapping
from typing import Any

from projects.refusals import Conflict, Unprocessable
from workflows.editor.gestures import Gesture, gesture, validate
from workflows.editor.running import DRAFT
from workflows.editor.running.single_step import TryForm
from workflows.library.entries import Entry, linked
from workflows.library.run_form import RunForm


@gesture
def choose_run(g: Gesture) -> None:
    if g.screen().errors:
        validate(g)
    else:
        g.ask("run", form=RunForm(_entry(g), None, **_last_values(g)), gesture="run")


@gesture
def run(g: Gesture) -> None:
    _start(g, RunForm(_entry(g), g.data), "run")


@gesture
def choose_samples(g: Gesture) -> None:
    _require_readable(g)
    form = TryForm(g.draft.loaded, g.node(), None, **_last_values(g))
    g.ask("run", form=form, gesture="try_step")


@gesture
def try_step(g: Gesture) -> None:
    _require_readable(g)
    _start(g, TryForm(g.draft.loaded, g.node(), g.data), "try_step")


def _entry(g: Gesture) -> Entry:
    """The run pins the draft's text, so nothing need be saved, and later edits do not reach it."""
    screen = g.screen()
    if screen.file and screen.is_saved:
        return screen.file
    return linked(g.draft.project, Entry.from_text(g.draft.text.encode(), DRAFT))


def _last_values(g: Gesture) -> Mapping[str, Any]:
    watched = g.screen().watched
    return {"task": watched.task, "given": watched.context} if watched else {}


def _require_readable(g: Gesture) -> None:
    if g.draft.loaded.sketch is None:
        raise Unprocessable("workflow_invalid", "The YAML cannot be read as it stands.")


def _start(g: Gesture, form: RunForm, name: str) -> None:
    if g.revision != g.draft.revision:
        g.ask("run", form=form, gesture=name)
        message = "The draft changed in another tab, and is now shown as it stands. Try again."
        raise Conflict("draft_changed", message)
    if run_id := form.start(g.user, g.draft.project):
        g.viewpoint.run, g.viewpoint.tab = run_id, "run"
        g.reply.focus = "tab-run"
    else:
        g.ask("run", form=form, gesture=name)
