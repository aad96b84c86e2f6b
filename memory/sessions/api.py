from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from memory import rest
from memory.sessions import actions
from memory.sessions.models import Session, SessionQuerySet


class SessionSerializer(serializers.ModelSerializer[Session]):
    sessionId = serializers.CharField(source="session_id")  # noqa: N815
    focusArea = serializers.CharField(source="focus_area")  # noqa: N815
    activeIssues = serializers.CharField(source="active_issues")  # noqa: N815

    class Meta:
        model = Session
        fields = [
            *("id", "sessionId", "focusArea", "activeIssues", "summary"),
            *("run_id", "updated_by", "started_at", "ended_at"),
        ]


class Notes(serializers.Serializer[Any]):
    focus_area = rest.optional_text()
    active_issues = rest.optional_text()
    summary = rest.optional_text()


class NewSession(Notes):
    session_id = rest.optional_text()


class SessionChange(Notes):
    end = serializers.BooleanField(required=False)


class Sessions(rest.MemoryView[Session]):
    serializer_class = SessionSerializer

    def get_queryset(self) -> SessionQuerySet:
        return Session.objects.filter(project=self.project).visible_to(self.actor)


@extend_schema_view(get=extend_schema(summary="List sessions"))
class SessionsView(Sessions, ListAPIView[Session]):
    @extend_schema(
        summary="Start a session", request=NewSession, responses={201: SessionSerializer}
    )
    def post(self, request: Request, **route: Any) -> Response:
        session = actions.start_session(self.actor, self.project, **self.body(NewSession))
        return self.show(session, 201)


class CurrentView(Sessions):
    def get_object(self) -> Session:
        session = self.get_queryset().current(actions.run_of(self.actor))
        if session is None:
            raise Http404
        return session

    @extend_schema(summary="Read the current session")
    def get(self, request: Request, **route: Any) -> Response:
        return self.show(self.get_object())

    @extend_schema(summary="Update or end the current session", request=SessionChange)
    def put(self, request: Request, **route: Any) -> Response:
        return self.show(
            actions.update_session(self.actor, self.project, **self.body(SessionChange))
        )

    patch = put
