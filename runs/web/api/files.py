"""A run's change, read from git, and its preview."""

from base64 import b64encode
from typing import Any, get_args
from uuid import UUID

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.refusals import Refusal
from projects.web.rest.fields import one_of
from projects.web.rest.paging import PAGE_PARAMETERS, page_of
from runs.checks.previews.models import Preview
from runs.engine.archiving import repository_of
from runs.models import Run
from runs.web.access import RunView
from runs.workspace.changes import ChangedFile, Status, changed_content, changed_files, diff_text

MAX_BYTES = 1024 * 1024


class ChangedFileSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    old_path = serializers.CharField(allow_null=True, help_text="Only for a rename.")
    status = serializers.ChoiceField(get_args(Status))
    added_lines = serializers.IntegerField()
    removed_lines = serializers.IntegerField()
    is_binary = serializers.BooleanField()
    mode_note = serializers.CharField(allow_blank=True, help_text='Such as "now executable".')


class FileDiffSerializer(ChangedFileSerializer):
    diff = serializers.CharField()
    truncated = serializers.BooleanField()


class FileContentSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    is_binary = serializers.BooleanField()
    content = serializers.CharField(allow_null=True)
    truncated = serializers.BooleanField()


def whole_diff(run: Run) -> dict[str, object]:
    if not run.has_changes:
        return {"diff": "", "diff_truncated": False}
    try:
        diff = diff_text(repository_of(run), *run.diff_range, limit=MAX_BYTES)
    except Refusal:  # The repository has moved. The run's record must still open.
        return {"diff": None, "diff_truncated": False}
    return {"diff": diff.text, "diff_truncated": diff.truncated}


def file_body(path: str, content: bytes, *, is_binary: bool) -> dict[str, object]:
    return {
        "path": path,
        "is_binary": is_binary,
        "content": None if is_binary else content[:MAX_BYTES].decode(errors="replace"),
        "truncated": len(content) > MAX_BYTES,
    }


class FileList(RunView):
    @extend_schema(
        summary="List a run's changed files",
        parameters=PAGE_PARAMETERS,
        responses=ChangedFileSerializer(many=True),
    )
    def get(self, request: Request, run_id: UUID) -> Response:
        changes, headers = page_of(request, _changes(self.run))
        return Response(ChangedFileSerializer(changes, many=True).data, headers=headers)


class FileDetail(RunView):
    @extend_schema(
        summary="Read a changed file", responses=one_of(FileDiffSerializer, FileContentSerializer)
    )
    def get(self, request: Request, run_id: UUID, path: str) -> Response:
        """A changed file's diff, or with ``/content`` after its path, its text."""
        repository, changes = repository_of(self.run), {c.path: c for c in _changes(self.run)}
        if change := changes.get(path):
            diff = diff_text(repository, *self.run.diff_range, path=path, limit=MAX_BYTES)
            fields = {**vars(change), "diff": diff.text, "truncated": diff.truncated}
            return Response(FileDiffSerializer(fields).data)

        change = changes.get(path.removesuffix("/content"))
        if change is None or change.status == "deleted":
            raise Http404
        content = changed_content(repository, *self.run.diff_range, change.path, MAX_BYTES + 1)
        return Response(file_body(change.path, content or b"", is_binary=change.is_binary))


def _changes(run: Run) -> list[ChangedFile]:
    return changed_files(repository_of(run), *run.diff_range)


class PreviewPageSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    status = serializers.IntegerField(allow_null=True)
    content_type = serializers.CharField()
    body = serializers.CharField()
    truncated = serializers.BooleanField()


class PreviewSerializer(serializers.ModelSerializer[Preview]):
    pages = PreviewPageSerializer(many=True)
    screenshot = serializers.SerializerMethodField(help_text="A PNG image in base64.")

    class Meta:
        model = Preview
        fields = ["tree_hash", "problem", "pages", "log", "screenshot", "caption"]

    def get_screenshot(self, preview: Preview) -> str | None:
        return b64encode(preview.screenshot).decode() or None


class PreviewDetail(RunView):
    @extend_schema(summary="Get the preview of a run's present tree", responses=PreviewSerializer)
    def get(self, request: Request, run_id: UUID) -> Response:
        if found := Preview.objects.of(self.run).last():
            return Response(PreviewSerializer(found).data)
        raise Http404
