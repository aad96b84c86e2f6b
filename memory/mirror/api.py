from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory import rest
from memory.actors import require_person
from memory.mirror.exporting import export_memory
from memory.mirror.importing import import_inbox
from projects.web.rest.fields import Texts


class MemoryExport(serializers.Serializer[Any]):
    files = Texts()
    problems = serializers.DictField(child=serializers.CharField(), help_text="By path.")


class MemoryImport(serializers.Serializer[Any]):
    imported = serializers.IntegerField()
    entry_ids = serializers.ListField(child=serializers.IntegerField())
    already_known = serializers.IntegerField()
    problems = serializers.DictField(child=serializers.CharField(), help_text="By path.")


class ExportView(rest.MemoryView[Any]):
    serializer_class = MemoryExport

    @extend_schema(summary="Write memory to the mirror files")
    def post(self, request: Request, **route: Any) -> Response:
        files = export_memory(require_person(self.actor), self.project)
        problems = {file.path: file.problem for file in files if file.problem}
        return self.show({"files": [f.path for f in files if not f.problem], "problems": problems})


class ImportView(rest.MemoryView[Any]):
    serializer_class = MemoryImport

    @extend_schema(summary="Read proposals from the mirror files")
    def post(self, request: Request, **route: Any) -> Response:
        result = import_inbox(require_person(self.actor), self.project)
        return self.show(
            {
                "imported": len(result.entries),
                "entry_ids": [entry.pk for entry in result.entries],
                "already_known": result.known,
                "problems": result.problems,
            }
        )
