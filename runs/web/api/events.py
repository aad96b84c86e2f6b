"""A run's timeline, as a list or as server-sent events."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from functools import partial
from typing import Any
from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from projects.base.connections import release_connection
from projects.people.accounts.models import User
from projects.web.rest.bodies import validated
from runs.models import Run
from runs.web.access import RunView, may_still_watch
from runs.web.api.serializers import EventQuerySerializer, EventSerializer
from runs.web.live.feed import ShutOut, follow

_SEQUENCE = {"type": "integer", "minimum": 0, "description": "The last event that you have."}
_SENT_EVENT = {
    "type": "object",
    "description": "Each event of the stream. The last is done, which has no id.",
    "required": ["event", "data"],
    "properties": {
        "id": {"type": "string", "description": "Its sequence."},
        "event": {"type": "string", "description": "Its type."},
        "data": {"type": "string", "contentMediaType": "application/json"},
    },
}


class EventStreamRenderer(JSONRenderer):
    """Lets an EventSource's Accept header through. Only errors are rendered, and as JSON."""

    media_type = "text/event-stream"


class EventList(RunView):
    @extend_schema(
        summary="List a run's events",
        parameters=[EventQuerySerializer],
        responses=EventSerializer(many=True),
    )
    def get(self, request: Request, run_id: UUID) -> Response:
        query = validated(EventQuerySerializer, request.query_params)
        events = self.run.events.filter(sequence__gt=query["after"])
        if query["type"]:
            events = events.filter(type=query["type"])
        return Response(EventSerializer(events[: query["limit"]], many=True).data)


class EventStream(RunView):
    renderer_classes = [JSONRenderer, EventStreamRenderer]
    http_method_names = ["get", "options"]  # A HEAD would last as long as the run.

    @extend_schema(
        summary="Follow a run as server-sent events",
        parameters=[
            OpenApiParameter("after", _SEQUENCE),
            OpenApiParameter("Last-Event-ID", _SEQUENCE, "header"),
        ],
        responses={(200, "text/event-stream"): _SENT_EVENT},
    )
    def get(self, request: Request, run_id: UUID) -> StreamingHttpResponse:
        after = request.headers.get("Last-Event-ID") or request.query_params.get("after") or 0
        query = validated(EventQuerySerializer, {"after": after})
        release_connection()
        return StreamingHttpResponse(
            _messages(self.user, self.run, query["after"]),
            content_type="text/event-stream",
            headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
        )


async def _messages(user: User, run: Run, after: int) -> AsyncIterator[str]:
    may_watch = partial(may_still_watch, user, run.project)
    with suppress(ShutOut):
        async with aclosing(follow(run.pk, after, may_watch)) as batches:
            async for events in batches:
                messages = (f"id: {e.sequence}\n{_message(e.type, e.payload)}" for e in events)
                yield "".join(messages) or ": waiting\n\n"
        yield _message("done", {})


def _message(event_type: str, payload: Any) -> str:
    return f"event: {event_type}\ndata: {json.dumps(payload)}\n\n"
