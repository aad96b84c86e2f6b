"""The review's controls. Those that leave it open answer 204, and the socket brings the result."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_POST

from projects.models import Role
from projects.people.access import UserRequest
from runs import actions
from runs.actions.reviewing import text_to_edit
from runs.web.access import get_run
from runs.web.pages.controls import cleaned, show, stay
from runs.web.review.forms import FileForm, FileTextForm, HandBackForm, QuestionForm, ReviewForm


@require_POST
def review(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    answer = cleaned(ReviewForm(request.POST))
    if answer["verdict"] == ReviewForm.EDITED:
        about = {name: answer[name] for name in ("tree_hash", "commit_message")}
        actions.submit_edits(request.user, run, **about)
    else:
        actions.review_run(request.user, run, **answer)
    return show(request, run)


@require_POST
def ask(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    actions.ask_author(request.user, run, **cleaned(QuestionForm(request.POST)))
    return stay(request, run)


@require_http_methods(["GET", "POST"])
def edit_file(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    if request.method == "POST":
        actions.edit_file(request.user, run, **cleaned(FileTextForm(request.POST)))
        return stay(request, run)
    path = request.GET.get("path", "")
    text, replaces = text_to_edit(run, path)
    context = {"run": run, "path": path, "text": text, "replaces": replaces}
    return render(request, "runs/web/review/editor.html", context)


@require_POST
def drop_file(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    actions.drop_file(request.user, run, **cleaned(FileForm(request.POST)))
    return stay(request, run)


@require_POST
def undo_edit(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    actions.undo_edit(request.user, run, **cleaned(FileForm(request.POST)))
    return stay(request, run)


@require_POST
def take_over(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    actions.take_over(request.user, run)
    return show(request, run)


@require_POST
def hand_back(request: UserRequest, run_id: UUID) -> HttpResponse:
    run = get_run(request.user, run_id, Role.CONTRIBUTOR)
    actions.hand_back(request.user, run, **cleaned(HandBackForm(request.POST)))
    return show(request, run)
