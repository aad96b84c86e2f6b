"""The retained work of a run's children. A revision's id is that of the child that made it."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.refusals import Unprocessable
from projects.web.openapi.errors import errors
from projects.web.rest.paging import PAGE_PARAMETERS, page_of
from runs.coordinator.children.revisions import MAX_OUTPUT_BYTES
from runs.engine.archiving import repository_of
from runs.models import Run
from runs.web.access import RunView
from runs.web.api.files import ChangedFileSerializer
from runs.workspace.changes import changed_files, diff_text, file_at


class OutputRevisionSerializer(serializers.Serializer[Any]):
    revision_id = serializers.UUIDField(source="pk")
    title = serializers.CharField()
    commit = serializers.CharField(source="head_commit")
    tree_hash = serializers.CharField()
    created_at = serializers.DateTimeField(source="ended_at")


class OutputRevisionFilesSerializer(OutputRevisionSerializer):
    files = ChangedFileSerializer(many=True)


class RevisionDiffSerializer(serializers.Serializer[Any]):
    diff = serializers.CharField()
    truncated = serializers.BooleanField()


class RevisionList(RunView):
    @extend_schema(
        summary="List the children's revisions",
        parameters=PAGE_PARAMETERS,
        responses=OutputRevisionSerializer(many=True),
    )
    def get(self, request: Request, run_id: UUID) -> Response:
        children, headers = page_of(request, _revisions(self.run))
        return Response(OutputRevisionSerializer(children, many=True).data, headers=headers)


class RevisionDetail(RunView):
    @extend_schema(summary="Read a revision", responses=OutputRevisionFilesSerializer)
    def get(self, request: Request, run_id: UUID, revision_id: UUID) -> Response:
        child = get_object_or_404(_revisions(self.run), pk=revision_id)
        changes = changed_files(repository_of(child), *child.diff_range)
        files = ChangedFileSerializer(changes, many=True).data
        return Response({**OutputRevisionSerializer(child).data, "files": files})


class RevisionFile(RunView):
    @extend_schema(
        summary="Download a file of a revision",
        responses={(200, "application/octet-stream"): OpenApiTypes.BINARY, **errors(422)},
    )
    def get(self, request: Request, run_id: UUID, revision_id: UUID, path: str) -> HttpResponse:
        """The exact bytes, as a download so that no browser runs what an agent wrote."""
        child = get_object_or_404(_revisions(self.run), pk=revision_id)
        content = file_at(repository_of(child), child.head_commit, path, MAX_OUTPUT_BYTES + 1)
        if content is None:
            raise Http404
        if len(content) > MAX_OUTPUT_BYTES:
            raise Unprocessable(
                "file_too_large", "The file is larger than 1 MiB. Read it with git."
            )
        return HttpResponse(
            content, "application/octet-stream", headers={"Content-Disposition": "attachment"}
        )


class Compare(RunView):
    @extend_schema(summary="Compare two revisions", responses=RevisionDiffSerializer)
    def get(self, request: Request, run_id: UUID, revision_id: UUID, other_id: UUID) -> Response:
        revisions = _revisions(self.run)
        old, new = (get_object_or_404(revisions, pk=pk) for pk in (revision_id, other_id))
        repository = repository_of(old)
        diff = diff_text(repository, old.head_commit, new.head_commit, limit=MAX_OUTPUT_BYTES)
        return Response({"diff": diff.text, "truncated": diff.truncated})


def _revisions(run: Run) -> QuerySet[Run]:
    family = Run.objects.family_of(run.pk)
    return family.filter(status=Run.Status.ASSEMBLE_READY).order_by("ended_at")
