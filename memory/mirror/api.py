from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from memory import rest
from memory.actors import require_person
from memory.mirror.exporting import export_memory
from memory.mirror.importing import import_inbox


class ExportView(rest.MemoryView[Any]):
    def post(self, request: Request, **route: Any) -> Response:
        files = export_memory(require_person(self.actor), self.project)
        return Response(
            {
                "files": [file.path for file in files if not file.problem],
                "problems": {file.path: file.problem for file in files if file.problem},
            }
        )


class ImportView(rest.MemoryView[Any]):
    def post(self, request: Request, **route: Any) -> Response:
        result = import_inbox(require_person(self.actor), self.project)
        return Response(
            {
                "imported": len(result.entries),
                "entry_ids": [entry.pk for entry in result.entries],
                "already_known": result.known,
                "problems": result.problems,
            }
        )
