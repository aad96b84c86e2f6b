from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from memory.mirror.exporting import export_memory
from memory.mirror.importing import import_inbox
from memory.mirror.queueing import mirror_soon
from memory.pages import MemoryPage
from projects.people.access import UserRequest
from projects.squads.actions import set_mirror

MAX_PROBLEMS_SHOWN = 10


@require_POST
def export(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = MemoryPage(request, project_id, "history")
    files = export_memory(page.user, page.project)
    count = sum(not file.problem for file in files)
    fresh = f"{count} file{pluralize(count, ' is,s are')} up to date."
    return page.done(fresh if files else "There is no memory to write yet.")


@require_POST
def import_files(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = MemoryPage(request, project_id, "decisions")
    result = import_inbox(page.user, page.project)
    for path, problem in list(result.problems.items())[:MAX_PROBLEMS_SHOWN]:
        messages.warning(request, f"{path}: {problem}")
    count = len(result.entries)
    return page.done(
        f"Imported {count} proposal{pluralize(count)}. "
        f"Already known: {result.known}. Unreadable: {len(result.problems)}."
    )


@require_POST
def switch(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = MemoryPage(request, project_id, "history")
    on = "on" in request.POST
    set_mirror(page.user, page.project, on=on)
    mirror_soon(page.project)
    return page.done(
        "The mirror is on." if on else "The mirror is off. Its files were left in place."
    )
