"""A project's committed files, on its default branch or on a run's."""

from typing import Any
from uuid import UUID

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Project
from projects.people.project_view import ProjectView
from projects.repository.git import Repository
from projects.web.rest.bodies import validated
from runs.web.api.files import MAX_BYTES, FileContentSerializer, file_body
from runs.workspace.browsing import Ref, entries_at, refs_of
from runs.workspace.changes import file_at

PAGE_SIZE = 1000


class RefQuery(serializers.Serializer[Any]):
    ref = serializers.CharField(
        required=False, help_text="One of the workspace's refs. The default branch if left out."
    )


class FolderQuery(RefQuery):
    path = serializers.CharField(
        required=False, trim_whitespace=False, help_text="A folder. The top level if left out."
    )
    offset = serializers.IntegerField(
        default=0, min_value=0, help_text=f"Entries to skip. At most {PAGE_SIZE} are returned."
    )


class WorkspaceRefSerializer(serializers.Serializer[Any]):
    ref = serializers.CharField()
    commit = serializers.CharField()
    run_id = serializers.UUIDField(allow_null=True)


class WorkspaceEntrySerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    kind = serializers.ChoiceField(["file", "folder", "link", "submodule"])
    size = serializers.IntegerField(allow_null=True)


class WorkspaceFolderSerializer(WorkspaceRefSerializer):
    items = WorkspaceEntrySerializer(many=True)
    total_count = serializers.IntegerField()


class WorkspaceFileSerializer(WorkspaceRefSerializer, FileContentSerializer):
    pass


class RefList(ProjectView):
    @extend_schema(
        summary="List the branches that can be browsed", responses=WorkspaceRefSerializer(many=True)
    )
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response([vars(ref) for ref in refs_of(self.project)])


class FolderDetail(ProjectView):
    @extend_schema(
        summary="List a folder of the repository",
        parameters=[FolderQuery],
        responses=WorkspaceFolderSerializer,
    )
    def get(self, request: Request, project_id: UUID) -> Response:
        repository, ref = _place(request, self.project)
        query = validated(FolderQuery, request.query_params)
        entries = entries_at(repository, ref.commit, query.get("path", "").strip("/"))
        if entries is None:
            raise Http404
        items = [vars(entry) for entry in entries[query["offset"] :][:PAGE_SIZE]]
        return Response({**vars(ref), "items": items, "total_count": len(entries)})


class FileDetail(ProjectView):
    @extend_schema(
        summary="Read a file of the repository",
        parameters=[RefQuery],
        responses=WorkspaceFileSerializer,
    )
    def get(self, request: Request, project_id: UUID, path: str) -> Response:
        repository, ref = _place(request, self.project)
        content = file_at(repository, ref.commit, path, MAX_BYTES + 1)
        if content is None:
            raise Http404
        return Response(vars(ref) | file_body(path, content, is_binary=b"\0" in content))


def _place(request: Request, project: Project) -> tuple[Repository, Ref]:
    name = validated(RefQuery, request.query_params).get("ref", project.default_branch)
    for ref in refs_of(project):
        if ref.ref == name:
            return Repository(project.path), ref
    raise Http404
