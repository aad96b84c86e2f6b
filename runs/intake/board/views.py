"""The board's pages. A change answers 204, and the page then fetches the board afresh."""

import hashlib
from functools import partial
from http import HTTPStatus
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from projects.models import Project, Role
from projects.people.access import UserRequest, get_project
from projects.refusals import Conflict, Refusal, refusals_on
from projects.web.editing import locked
from runs.actions import retry_run
from runs.intake.board import actions
from runs.intake.board.access import get_task
from runs.intake.board.columns import Stage, active_runs, read_board
from runs.intake.board.dependencies import waits_of
from runs.intake.board.forms import MoveForm, SettingsForm, TaskForm
from runs.intake.board.models import Board, Task
from runs.intake.board.waiting import waiting_on
from runs.models import Run
from runs.models.listing import for_listing
from runs.web.filters import BoardQuery, FilterForm, page_filters_in

ROWS_PER_PAGE = 50
VERSION_HEADER = "Shown-Version"


@require_safe
@never_cache
def board(request: UserRequest, project_id: UUID) -> HttpResponse:
    """The page, or for a refresh its columns, unless the page already shows this version."""
    project = get_project(request.user, project_id)
    role = project.role_of(request.user) or Role.VIEWER
    filters = page_filters_in(request.GET, BoardQuery)
    columns = read_board(project, filters)
    capacity = Board.of(project).max_active_runs
    active = active_runs(project).count() if filters else columns[Stage.ACTIVE].total
    shown = [(each.total, [card.version for card in each.cards]) for each in columns.values()]
    version = hashlib.sha256(repr([role, capacity, active, filters, shown]).encode()).hexdigest()
    if request.headers.get(VERSION_HEADER) == version:
        return _no_content()
    context = {
        "project": project,
        "columns": columns.values(),
        "filters": filters,
        "found": sum(column.total for column in columns.values()),
        "last_place": actions.MAX_UNSTARTED_TASKS,
        "capacity": capacity,
        "is_full": active >= capacity,
        "role": role,
        "can_act": role >= Role.CONTRIBUTOR,
        "version": version,
    }
    if _is_refresh(request):
        return render(request, "runs/intake/board/columns.html", context)
    context["filter_form"] = FilterForm(project, filters, by_state=False)
    return render(request, "runs/intake/board/page.html", context)


@require_http_methods(["GET", "POST"])
def new_task(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    form = TaskForm(project, request.POST or None)
    if form.is_valid():
        fields = {**form.cleaned_data, "ready": "ready" in request.POST}
        fields["inputs"] = form.inputs.cleaned_data
        with refusals_on(form):
            fields["workflow"] = fields.pop("workflow_id")
            task, is_new = actions.capture_task(request.user, project, **fields)
            if not is_new:
                raise Conflict("task_exists", f"“{task}” already has this id.", field="external_id")
            return _no_content()
    return _render_form(request, project, form)


@require_http_methods(["GET", "POST"])
def task_detail(request: UserRequest, project_id: UUID, task_id: UUID) -> HttpResponse:
    task = get_task(request.user, project_id, task_id)
    if request.method == "GET" and task.project.role_of(request.user) == Role.VIEWER:
        context = {"task": task, "wait": waits_of([task]).get(task.pk)}
        return render(request, "runs/intake/board/task.html", context)
    with locked(request, partial(Board.lock, task.project), task):
        form = TaskForm(task.project, request.POST or None, task)
        if form.is_valid():
            with refusals_on(form):
                actions.edit_task(
                    request.user, task, **form.cleaned_data, inputs=form.inputs.cleaned_data
                )
                return _no_content()
    return _render_form(request, task.project, form, task)


@require_POST
def move_task(request: UserRequest, project_id: UUID, task_id: UUID) -> HttpResponse:
    task = get_task(request.user, project_id, task_id)
    form = MoveForm(request.POST)
    if not form.is_valid():
        raise Refusal("invalid_index", "A place in a column is a whole number, from 0.")
    state, index = form.cleaned_data["state"], form.cleaned_data["index"]
    if state or index is None:
        actions.move_task(request.user, task, state, index)
    else:
        actions.reorder_task(request.user, task, index)
    return _no_content()


@require_POST
def stop_waiting(request: UserRequest, project_id: UUID, task_id: UUID) -> HttpResponse:
    actions.edit_task(request.user, get_task(request.user, project_id, task_id), waits_for="")
    return _no_content()


@require_POST
def archive_task(request: UserRequest, project_id: UUID, task_id: UUID) -> HttpResponse:
    actions.archive_task(request.user, get_task(request.user, project_id, task_id))
    return _no_content()


@require_POST
def restore_task(request: UserRequest, project_id: UUID, task_id: UUID) -> HttpResponse:
    task = get_task(request.user, project_id, task_id)
    actions.move_task(request.user, task, Task.State.BACKLOG)
    messages.success(request, f"“{task}” is back in Backlog.")
    return redirect("board:archived", project_id)


@require_POST
def delete_task(request: UserRequest, project_id: UUID, task_id: UUID) -> HttpResponse:
    actions.delete_task(request.user, get_task(request.user, project_id, task_id))
    return _no_content()


@require_POST
def archive_run(request: UserRequest, project_id: UUID, run_id: UUID) -> HttpResponse:
    run = get_object_or_404(get_project(request.user, project_id).runs, pk=run_id)
    actions.archive_run(request.user, run)
    return _no_content()


@require_POST
def retry(request: UserRequest, project_id: UUID, run_id: UUID) -> HttpResponse:
    run = get_object_or_404(get_project(request.user, project_id).runs, pk=run_id)
    retry_run(request.user, run)
    return _no_content()


@require_POST
def ready_all(request: UserRequest, project_id: UUID, source: Task.State) -> HttpResponse:
    actions.send_all_to_ready(request.user, get_project(request.user, project_id), source)
    return _no_content()


@require_POST
def archive_column(request: UserRequest, project_id: UUID, stage: str) -> HttpResponse:
    actions.archive_column(request.user, get_project(request.user, project_id), stage)
    return _no_content()


@require_safe
def archived(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    tasks = project.tasks.exclude(archived_at=None).exclude(state=Task.State.CLAIMED)
    page = Paginator(tasks.order_by("-archived_at"), ROWS_PER_PAGE).get_page(
        request.GET.get("page")
    )
    return render(request, "runs/intake/board/archived.html", {"project": project, "page": page})


@require_http_methods(["GET", "POST"])
def pickup_settings(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER if request.POST else Role.VIEWER)
    is_owner = project.role_of(request.user) == Role.OWNER
    with locked(request, partial(Board.lock, project)):
        form = SettingsForm(request.POST or None, instance=Board.of(project), editable=is_owner)
        if form.is_valid():
            actions.change_settings(request.user, project, **form.cleaned_data)
            messages.success(request, "Pickup settings saved.")
            return redirect("board:settings", project_id)
    context = {"project": project, "form": form, "is_owner": is_owner}
    return render(request, "runs/intake/board/settings.html", context, status=form.status_code)


@require_safe
@never_cache
def needs_you(request: UserRequest) -> HttpResponse:
    runs = for_listing(Run.objects.select_related("project", "parent"))
    requests = waiting_on(request.user).prefetch_related(Prefetch("run", runs))
    page = Paginator(requests, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    template = (
        "runs/intake/board/needs_you_update.html"
        if _is_refresh(request)
        else "runs/intake/board/needs_you.html"
    )
    return render(request, template, {"page": page})


def _render_form(
    request: UserRequest, project: Project, form: TaskForm, task: Task | None = None
) -> HttpResponse:
    context = {"project": project, "form": form, "task": task}
    is_invalid = form.errors and not form.changes
    status = HTTPStatus.UNPROCESSABLE_ENTITY if is_invalid else form.status_code
    return render(request, "runs/intake/board/task_form.html", context, status=status)


def _is_refresh(request: UserRequest) -> bool:
    return VERSION_HEADER in request.headers


def _no_content() -> HttpResponse:
    return HttpResponse(status=HTTPStatus.NO_CONTENT)
