"""The retained work of a run's children. A revision's id is that of the child that made it."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from projects.git import Repository
from projects.refusals import Unprocessable
from runs.api.base import run_for
from runs.children.revisions import MAX_OUTPUT_BYTES
from runs.models import Run
from runs.workspace.changes import changed_files, diff_text, file_at


@api_view(["GET"])
def listing(request: Request, run_id: UUID) -> Response:
    return Response([_summary(child) for child in _revisions(request, run_id)])


@api_view(["GET"])
def detail(request: Request, run_id: UUID, revision_id: UUID) -> Response:
    child = get_object_or_404(_revisions(request, run_id), pk=revision_id)
    changes = changed_files(Repository(child.project.path), *child.diff_range)
    return Response({**_summary(child), "files": [vars(change) for change in changes]})


@api_view(["GET"])
def file(request: Request, run_id: UUID, revision_id: UUID, path: str) -> HttpResponse:
    """The exact bytes, as a download so that no browser runs what an agent wrote."""
    child = get_object_or_404(_revisions(request, run_id), pk=revision_id)
    content = file_at(Repository(child.project.path), child.head_commit, path, MAX_OUTPUT_BYTES + 1)
    if content is None:
        raise Http404
    if len(content) > MAX_OUTPUT_BYTES:
        raise Unprocessable("file_too_large", "The file is larger than 1 MiB. Read it with git.")
    return HttpResponse(
        content, "application/octet-stream", headers={"Content-Disposition": "attachment"}
    )


@api_view(["GET"])
def compare(request: Request, run_id: UUID, revision_id: UUID, other_id: UUID) -> Response:
    revisions = _revisions(request, run_id)
    old, new = (get_object_or_404(revisions, pk=pk) for pk in (revision_id, other_id))
    repository = Repository(old.project.path)
    diff = diff_text(repository, old.head_commit, new.head_commit, limit=MAX_OUTPUT_BYTES)
    return Response({"diff": diff.text, "truncated": diff.truncated})


def _revisions(request: Request, run_id: UUID) -> QuerySet[Run]:
    family = Run.objects.family_of(run_for(request, run_id).pk)
    return family.filter(status=Run.Status.ASSEMBLE_READY).order_by("ended_at")


def _summary(child: Run) -> dict[str, object]:
    return {
        "revision_id": child.pk,
        "title": child.title,
        "commit": child.head_commit,
        "tree_hash": child.tree_hash,
        "created_at": child.ended_at,
    }
