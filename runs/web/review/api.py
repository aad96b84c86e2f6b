"""Asking the author, editing the change, and taking the run over."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Role
from projects.web.rest.bodies import validated
from runs import actions
from runs.checks.reviews.models import Comment
from runs.web.access import RunView
from runs.web.api.answers import AnsweringView
from runs.web.api.serializers import OptionalText, WorktreeSerializer


class CommentSerializer(serializers.ModelSerializer[Comment]):
    by = serializers.CharField(source="created_by.username", allow_null=True)
    forge_author = serializers.CharField(
        source="feedback.author",
        allow_null=True,
        help_text="The login or the check, if it was made on the pull request.",
    )

    class Meta:
        model = Comment
        fields = [
            *("number", "kind", "text", "by", "created_at", "path", "line", "side", "revision"),
            *("answer", "failure", "agent_name", "answered_at", "forge_author"),
        ]


class QuestionSerializer(serializers.Serializer[Any]):
    text = serializers.CharField()
    path = OptionalText(default="", max_length=4096)
    line = serializers.IntegerField(
        default=None, allow_null=True, min_value=1, max_value=999_999_999
    )
    side = serializers.ChoiceField(["old", "new"], default="new")
    tree_hash = OptionalText(default="")


class FileEditSerializer(serializers.Serializer[Any]):
    path = serializers.CharField(max_length=4096, trim_whitespace=False)
    text = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    drop = serializers.BooleanField(default=False)
    undo = serializers.BooleanField(default=False)
    tree_hash = OptionalText(default="")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("text" in attrs) + attrs["drop"] + attrs["undo"] != 1:
            raise serializers.ValidationError("Send one of text, drop: true and undo: true.")
        return attrs


class HandBackSerializer(serializers.Serializer[Any]):
    note = OptionalText(default="")


@extend_schema_view(get=extend_schema(summary="List the comments of a run's reviews"))
class CommentList(RunView, ListAPIView[Comment]):
    write_role = Role.CONTRIBUTOR
    serializer_class = CommentSerializer

    def get_queryset(self) -> QuerySet[Comment]:
        return self.run.comments.select_related("created_by", "feedback")

    @extend_schema(
        summary="Ask the author, and keep the review open",
        request=QuestionSerializer,
        responses={201: CommentSerializer},
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        asked = validated(QuestionSerializer, request.data)
        comment = actions.ask_author(self.user, self.run, **asked)
        return Response(CommentSerializer(comment).data, status=201)


class FileEdits(AnsweringView):
    write_role = Role.CONTRIBUTOR

    @extend_schema(summary="Edit or drop a file of a change in review", request=FileEditSerializer)
    def post(self, request: Request, run_id: UUID) -> Response:
        edit = validated(FileEditSerializer, request.data)
        drop, undo = edit.pop("drop"), edit.pop("undo")
        action = actions.drop_file if drop else actions.undo_edit if undo else actions.edit_file
        action(self.user, self.run, **edit)
        return self.state()


class TakeOver(RunView):
    @extend_schema(summary="Pause the agents, to work by hand", responses=WorktreeSerializer)
    def post(self, request: Request, run_id: UUID) -> Response:
        actions.take_over(self.user, self.run)
        return Response(WorktreeSerializer(self.run, context={"request": request}).data)


class HandBack(AnsweringView):
    @extend_schema(summary="Give a run back, with your edits", request=HandBackSerializer)
    def post(self, request: Request, run_id: UUID) -> Response:
        actions.hand_back(self.user, self.run, **validated(HandBackSerializer, request.data))
        return self.state()
