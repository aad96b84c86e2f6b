"""Uploading a task's files, and serving them so that none can act as a page of ours."""

from typing import Any
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Project, Role
from projects.people.access import UserRequest, get_project
from projects.people.accounts.models import User
from projects.people.project_view import ProjectView
from projects.refusals import Refusal
from projects.web.rest.bodies import validated
from runs.actions.attaching import upload_attachment
from runs.agents.tools.files.images import FORMATS
from runs.models import Attachment
from runs.web.access import RunView

MEDIA_TYPES = (Attachment.TEXT, *(f"image/{name.lower()}" for name in FORMATS))


class UploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(allow_empty_file=True)


class AttachmentSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    name = serializers.CharField()
    media_type = serializers.CharField()
    size = serializers.IntegerField(help_text="In bytes.")
    cleared_at = serializers.DateTimeField(allow_null=True, help_text="By retention.")


class RunAttachmentsSerializer(serializers.Serializer[Any]):
    attachments = AttachmentSerializer(many=True)


class Upload(ProjectView):
    write_role = Role.CONTRIBUTOR
    parser_classes = [MultiPartParser]

    @extend_schema(
        summary="Upload a file, to attach to a task",
        request=UploadSerializer,
        responses={201: AttachmentSerializer},
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        file = validated(UploadSerializer, request.data)["file"]
        attachment = upload_attachment(self.user, self.project, file.name, file)
        return Response(AttachmentSerializer(attachment).data, status=201)


class Download(ProjectView):
    @extend_schema(
        summary="Read an attachment",
        responses={(200, each): OpenApiTypes.BINARY for each in MEDIA_TYPES},
    )
    def get(self, request: Request, project_id: UUID, attachment_id: UUID) -> HttpResponse:
        return _serve(self.user, self.project, attachment_id)


class RunAttachments(RunView):
    @extend_schema(summary="List a run's attachments", responses=RunAttachmentsSerializer)
    def get(self, request: Request, run_id: UUID) -> Response:
        return Response(RunAttachmentsSerializer({"attachments": self.run.attached_files()}).data)


@require_POST
def upload(request: UserRequest, project_id: UUID) -> HttpResponse:
    """Answers with the file's entry in the form, or with why it has none."""
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    file, template = request.FILES.get("file"), "runs/web/starting/chosen_file.html"
    try:
        if not isinstance(file, UploadedFile):
            raise Refusal("invalid_request", "Choose a file.")
        attachment = upload_attachment(request.user, project, file.name or "", file)
    except Refusal as refusal:
        return render(request, template, {"problem": refusal.message}, status=422)
    return render(request, template, {"file": attachment})


@require_safe
def download(request: UserRequest, project_id: UUID, attachment_id: UUID) -> HttpResponse:
    return _serve(request.user, get_project(request.user, project_id), attachment_id)


def _serve(user: User, project: Project, attachment_id: UUID) -> HttpResponse:
    """SVG and HTML are plain text here. The sandbox holds even in a browser that guesses types."""
    readable = Attachment.objects.accessible_to(user).kept().defer("for_models")
    file = get_object_or_404(readable, project=project, pk=attachment_id)
    headers = {
        "Content-Type": file.media_type + ("" if file.is_image else "; charset=utf-8"),
        "Content-Disposition": content_disposition_header(False, file.name),
        "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private",
    }
    return HttpResponse(bytes(file.content), headers=headers)
