from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from projects.models import Role
from projects.people.access import UserRequest, get_project
from projects.refusals import Conflict, Refusal
from workflows.editor import actions
from workflows.editor.gestures import GESTURES, Gesture
from workflows.editor.models import Draft
from workflows.editor.running import gestures  # noqa: F401  It adds to GESTURES.
from workflows.editor.screen import Screen
from workflows.editor.viewpoint import Viewpoint
from workflows.library.entries import find_file
from workflows.library.listing import get_listed

OPENINGS = {"yaml": "?tab=yaml"}


@require_POST
def open_draft(request: UserRequest, project_id: UUID) -> HttpResponse:
    """Of the workflow with the posted key, or of a new one."""
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    workflow_id = ""
    if key := request.POST.get("key"):
        entry = get_listed(project, key).entry
        workflow_id, file = entry.id, find_file(project, entry.id)
        if file and file.source != entry.source and not entry.is_built_in:
            message = f"{file.source} has the same id. Change one of the two in your repository."
            raise Conflict("repeated_id", message)
    draft = actions.open_draft(request.user, project, workflow_id=workflow_id)
    return redirect(draft.get_absolute_url() + OPENINGS.get(request.POST.get("at", ""), ""))


@require_safe
@never_cache
def editor(request: UserRequest, project_id: UUID, draft_id: UUID) -> HttpResponse:
    draft = _get_draft(request, project_id, draft_id)
    screen = Screen(draft, Viewpoint.read(request.GET))
    template = "regions/canvas" if "Canvas-Only" in request.headers else "page"
    return render(request, f"workflows/editor/{template}.html", _context(screen))


@require_POST
def perform(request: UserRequest, project_id: UUID, draft_id: UUID) -> HttpResponse:
    """Carry out one gesture, and answer with every part of the page that it may have changed."""
    draft, data = _get_draft(request, project_id, draft_id), request.POST
    if (name := data.get("do", "")) not in GESTURES:
        raise BadRequest("The editor has no such gesture.")
    gesture, status = Gesture(request.user, draft, data, Viewpoint.read(data)), 200
    try:
        GESTURES[name](gesture)
    except Refusal as refusal:
        status = 409 if isinstance(refusal, Conflict) else 422
        gesture.draft = _get_draft(request, project_id, draft_id)
        gesture.tell("failed", refusal.message)
    return render(
        request, "workflows/editor/update.html", _context(gesture.screen()), status=status
    )


@require_POST
def discard(request: UserRequest, project_id: UUID, draft_id: UUID) -> HttpResponse:
    actions.discard(request.user, _get_draft(request, project_id, draft_id))
    messages.success(request, "Discarded the draft. No file was changed.")
    return redirect("workflows:list", project_id)


def _get_draft(request: UserRequest, project_id: UUID, draft_id: UUID) -> Draft:
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    return get_object_or_404(project.drafts, pk=draft_id, user=request.user)


def _context(screen: Screen) -> dict[str, object]:
    return {
        "screen": screen,
        "project": screen.draft.project,
        "draft": screen.draft,
        "viewpoint": screen.viewpoint,
        "reply": screen.reply,
    }
