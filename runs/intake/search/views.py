from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from projects.base.text_search import contains
from projects.people.access import UserRequest
from runs.intake.search.finding import Search
from runs.web.filters import TextQuery, page_filters_in


@require_safe
@never_cache
def results(request: UserRequest) -> HttpResponse:
    """The palette's options. ``project`` only orders them, so one that is unknown is ignored."""
    query = page_filters_in(request.GET, TextQuery).q
    context = {
        "groups": Search(request.user, query, request.GET.get("project", "")).groups(),
        "offers_theme": bool(query) and contains(query, "switch theme dark light mode"),
    }
    return render(request, "runs/intake/search/results.html", context)
