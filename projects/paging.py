"""Paging for a list whose body has no room to say so: a bare array, or one key of an object."""

from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from projects.rest import Pagination, validated


class PageQuery(serializers.Serializer[None]):
    page = serializers.IntegerField(
        min_value=1,
        max_value=2**31 - 1,
        required=False,
        help_text="With neither this nor page_size, all are sent.",
    )
    page_size = serializers.IntegerField(
        min_value=1, required=False, help_text="At most 100 are sent."
    )


PAGE_PARAMETERS: list[Any] = [
    PageQuery,
    OpenApiParameter(
        "X-Total-Count",
        int,
        "header",
        description="How many there are on all pages.",
        response=[200],
    ),
    OpenApiParameter("Link", str, "header", description="The next page, if any.", response=[200]),
]


def page_of(request: Request, items: Any) -> tuple[list[Any], dict[str, str]]:
    """The part of a list or queryset that the query asks for, and the headers to send with it."""
    if not (query := validated(PageQuery, request.query_params)):
        everything = list(items)
        return everything, {"X-Total-Count": str(len(everything))}
    number = query.get("page", 1)
    size: int = query.get("page_size", settings.REST_FRAMEWORK["PAGE_SIZE"])
    paginator = Paginator(items, min(size, Pagination.max_page_size))
    if number > paginator.num_pages:
        raise NotFound(f"There are only {paginator.num_pages} pages.")
    headers = {"X-Total-Count": str(paginator.count)}
    if number < paginator.num_pages:
        following = replace_query_param(request.get_full_path(), "page", number + 1)
        headers["Link"] = f'<{following}>; rel="next"'
    return list(paginator.page(number)), headers
