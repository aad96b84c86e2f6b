from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from projects.access import acting_user
from runs.access import get_run
from runs.previews.models import Preview


@require_safe
@cache_control(private=True)
def screenshot(request: HttpRequest, run_id: UUID, preview_id: int) -> HttpResponse:
    previews = Preview.objects.filter(step__run=get_run(acting_user(request), run_id))
    preview = get_object_or_404(previews.exclude(screenshot=b""), pk=preview_id)
    return HttpResponse(bytes(preview.screenshot), content_type="image/png")
