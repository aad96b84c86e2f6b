"""A project's runs, and starting one."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django.views.decorators.vary import vary_on_headers

from projects.access import acting_user, get_project
from projects.models import Project, Role
from projects.refusals import Refusal, refusals_on
from projects.squads.actions import staff_role
from runs.demo.actions import start_demo
from runs.models import PendingRequest, Proof, Run, Step
from runs.pages.forms import StartForm
from runs.pages.readiness import assess

RUNS_PER_PAGE = 25


@require_safe
@vary_on_headers("HX-Request")
def run_list(request: HttpRequest, project_id: UUID) -> HttpResponse:
    project = get_project(acting_user(request), project_id)
    if getattr(request, "htmx", False):
        return render(request, "runs/list/runs.html", _list_context(request, project))
    return _render_page(request, project, StartForm(project))


@require_http_methods(["GET", "POST"])
def new_run(request: HttpRequest, project_id: UUID) -> HttpResponse:
    user = acting_user(request)
    project = get_project(user, project_id, Role.CONTRIBUTOR)
    form = StartForm(project, request.POST or None)
    missing_roles: object = ()
    if role_id := request.POST.get("add_role"):
        with refusals_on(form):
            member = staff_role(user, project, role_id)
            messages.success(request, f"{member.name} has joined as {member.role_title}.")
        missing_roles = [each for each in request.POST.getlist("missing_role") if each != role_id]
    elif form.is_valid():
        try:
            return redirect(form.start(user))
        except Refusal as refusal:
            missing_roles = refusal.details.get("roles", ())
            with refusals_on(form):
                raise
    return _render_page(request, project, form, missing_roles=missing_roles)


@require_POST
def demo(request: HttpRequest) -> HttpResponse:
    return redirect(start_demo(acting_user(request)))


def _render_page(
    request: HttpRequest, project: Project, form: StartForm, **more: object
) -> HttpResponse:
    context = _list_context(request, project) | more
    if context["can_act"] and not project.is_demo:
        context |= {"form": form, "readiness": assess(project)}
    return render(request, "runs/list/page.html", context)


def _list_context(request: HttpRequest, project: Project) -> dict[str, object]:
    role = project.role_of(acting_user(request)) or Role.VIEWER
    return {
        "project": project,
        "page": Paginator(_rows(project), RUNS_PER_PAGE).get_page(request.GET.get("page")),
        "can_act": role >= Role.CONTRIBUTOR,
        "is_owner": role >= Role.OWNER,
    }


def _rows(project: Project) -> QuerySet[Run]:
    """Those that wait on a person come first. A wait with a wake time ends by itself."""
    waiting = PendingRequest.objects.filter(closed_at=None).exclude(
        kind=PendingRequest.Kind.CHILD_WORK
    )
    in_family = Q(run=OuterRef("pk")) | Q(run__parent=OuterRef("pk"))
    with_request = Prefetch("requests", waiting, to_attr="open_requests")
    asking = Run.objects.filter(Exists(waiting.filter(run=OuterRef("pk"), wake_at=None)))
    asking = asking.order_by("created_at").prefetch_related(with_request)
    proofs = Proof.objects.filter(run=OuterRef("pk"), tree_hash=OuterRef("tree_hash"))
    return (
        project.runs.roots()
        .defer("pinned_yaml", "summary")
        .select_related("created_by")
        .prefetch_related(with_request, Prefetch("children", asking, to_attr="asking_parts"))
        .annotate(
            needs_person=Exists(waiting.filter(in_family, wake_at=None)),
            step_label=_latest(Step.objects.filter(run=OuterRef("pk")).values("label")),
            checks_result=_latest(proofs.filter(kind=Proof.Kind.CHECKS, name="").values("result")),
            safety_result=_latest(proofs.filter(kind=Proof.Kind.RAI).values("result")),
        )
        .order_by("-needs_person", "-created_at")
    )


def _latest(values: QuerySet[Step, object] | QuerySet[Proof, object]) -> Subquery:
    return Subquery(values.order_by("-pk")[:1])
