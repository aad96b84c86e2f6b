"""A run's change, read from git."""

from uuid import UUID

from django.http import Http404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from projects.git import Repository
from projects.refusals import Refusal
from runs.api.base import run_for
from runs.models import Run
from runs.workspace.changes import ChangedFile, changed_files, diff_text, file_at

MAX_BYTES = 1024 * 1024


def whole_diff(run: Run) -> dict[str, object]:
    if not run.has_changes:
        return {"diff": "", "diff_truncated": False}
    try:
        diff = diff_text(Repository(run.project.path), *run.diff_range, limit=MAX_BYTES)
    except Refusal:  # The repository has moved. The run's record must still open.
        return {"diff": None, "diff_truncated": False}
    return {"diff": diff.text, "diff_truncated": diff.truncated}


@api_view(["GET"])
def listing(request: Request, run_id: UUID) -> Response:
    return Response([vars(change) for change in _changes(run_for(request, run_id))])


@api_view(["GET"])
def file(request: Request, run_id: UUID, path: str) -> Response:
    """A changed file's diff, or with ``/content`` after its path, its text."""
    run = run_for(request, run_id)
    repository, changes = Repository(run.project.path), {c.path: c for c in _changes(run)}
    if change := changes.get(path):
        diff = diff_text(repository, *run.diff_range, path=path, limit=MAX_BYTES)
        return Response({**vars(change), "diff": diff.text, "truncated": diff.truncated})

    change = changes.get(path.removesuffix("/content"))
    if change is None or change.status == "deleted":
        raise Http404
    content = file_at(repository, run.diff_range[1], change.path, MAX_BYTES + 1) or b""
    return Response(
        {
            "path": change.path,
            "is_binary": change.is_binary,
            "content": None if change.is_binary else content[:MAX_BYTES].decode(errors="replace"),
            "truncated": len(content) > MAX_BYTES,
        }
    )


def _changes(run: Run) -> list[ChangedFile]:
    return changed_files(Repository(run.project.path), *run.diff_range)
