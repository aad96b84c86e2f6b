from contextlib import suppress
from uuid import UUID

from django.http import HttpResponse
from django.views.decorators.http import require_GET

from memory.messages.delivery import reconcile
from memory.messages.models import Message
from memory.pages import MemoryPage
from memory.run_directory import find_runs
from memory.search.words import mentioning
from projects.people.access import UserRequest


@require_GET
def messages(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = MemoryPage(request, project_id, "messages")
    reconcile(page.project)
    words = mentioning(page.query, "content", "sender", "recipient", "reference_id", "status")
    found = Message.objects.filter(words, project=page.project).select_related("reply_to")
    thread = None
    with suppress(ValueError):
        thread = UUID(request.GET.get("thread", ""))
        found = found.filter(thread_id=thread).order_by("created_at")
    shown = page.paged(found)
    runs = find_runs(project_id, [run for m in shown for run in (m.sender_run_id, m.target_run_id)])
    rows = [(m, runs.get(m.sender_run_id), runs.get(m.target_run_id)) for m in shown]
    return page.render("messages", page=shown, rows=rows, thread=thread)
