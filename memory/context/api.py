from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import rest
from memory.actors import require_person
from memory.context.actions import set_core_context
from memory.context.models import CoreContext, core_context_of


class CoreContextSerializer(serializers.Serializer[CoreContext]):
    content = serializers.CharField(allow_blank=True)
    updated_by = serializers.CharField(read_only=True)
    updated_at = serializers.DateTimeField(read_only=True, allow_null=True)


class CoreContextView(rest.MemoryView[CoreContext]):
    serializer_class = CoreContextSerializer

    def get_object(self) -> CoreContext:
        return core_context_of(self.project)

    @extend_schema(summary="Read the core context")
    def get(self, request: Request, **route: Any) -> Response:
        return self.show(self.get_object())

    @extend_schema(summary="Replace the core context", request=CoreContextSerializer)
    def put(self, request: Request, **route: Any) -> Response:
        fields = self.body(CoreContextSerializer)
        return self.show(set_core_context(require_person(self.actor), self.project, **fields))
