"""Paging a list.

A list view pages with ``Pagination``. ``page_of`` is for a body that has no room to say so: a bare
array, or one key of an object.
"""

from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from projects.web.rest.bodies import validated


class Pagination(PageNumberPagination):
    page_size_query_param = "page_size"
    max_page_size = 100

    def get_paginated_response(self, data: Any) -> Response:
        assert self.page is not None
        return Response(
            {
                "items": data,
                "page": self.page.number,
                "page_size": self.page.paginator.per_page,
                "total_count": self.page.paginator.count,
                "total_pages": self.page.paginator.num_pages,
            }
        )

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        numbers = ("page", "page_size", "total_count", "total_pages")
        properties = {"items": schema} | {name: {"type": "integer"} for name in numbers}
        return {"type": "object", "required": list(properties), "properties": properties}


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
