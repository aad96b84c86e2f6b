from uuid import UUID

from django.http import HttpResponse
from django.views.decorators.http import require_GET

from memory.mirror.exporting import mirrored_files
from memory.pages import MemoryPage
from memory.scribe.models import RunLog
from memory.search.words import mentioning
from projects.people.access import UserRequest
from projects.repository.mirror.writing import is_on


@require_GET
def history(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = MemoryPage(request, project_id, "history")
    logs = RunLog.objects.filter(mentioning(page.query, "title", "summary"), project=page.project)
    files = mirrored_files(page.project)
    return page.render(
        "history",
        page=page.paged(logs.select_related("lessons_job")),
        is_mirrored=is_on(page.project),
        file_count=sum(not file.problem for file in files),
        file_problems=list(dict.fromkeys(file.problem for file in files if file.problem)),
    )
