from base64 import b64encode
from typing import Any
from uuid import UUID

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from runs.checks.previews.models import Preview
from runs.web.access import RunView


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
