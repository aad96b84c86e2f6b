"""The Team page, a member's drawer, and the project's Models tab."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django.views.decorators.vary import vary_on_headers

from projects.llm.providers.selection import default_model_name, model_problem
from projects.models import Project, Role
from projects.people.access import UserRequest, get_project
from projects.refusals import refusals_on
from projects.repository.mirror import writing
from projects.squads import actions, casting, forms
from projects.squads.access import get_member
from projects.squads.binding import roles_on_call
from projects.squads.definitions import RoleDefinition
from projects.squads.files import team_files
from projects.squads.history import runs_worked_in
from projects.squads.models import Member, Proposal, Squad
from projects.squads.tiers import model_for
from projects.web.editing import locked


@require_safe
def team(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    return render(request, "projects/squads/team.html", _team_context(request, project))


@require_http_methods(["GET", "POST"])
def add_member(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER)
    title = request.GET.get("title", "")
    initial = {"title": title, "role": "" if title else actions.STARTER_ROLES[0]}
    form = forms.NewMemberForm(request.POST or None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            added = actions.add_member(
                request.user, project, form.definition(), name=form.cleaned_data["name"]
            )
            return _done(request, project, f"{added.name} has joined as {added.role_title}.")
    return render(request, "projects/squads/add_member.html", {"project": project, "form": form})


@require_safe
@vary_on_headers("HX-Request")
def member(request: UserRequest, project_id: UUID, name: str) -> HttpResponse:
    return _drawer(request, get_member(request.user, project_id, name))


@require_POST
def charter(request: UserRequest, project_id: UUID, name: str) -> HttpResponse:
    found = get_member(request.user, project_id, name, Role.OWNER)
    with locked(request, found.project.lock, found):
        form = forms.CharterForm(found, request.POST)
        if form.is_valid():
            with refusals_on(form):
                actions.edit_charter(request.user, found, **form.cleaned_data)
                return _done(request, found.project, f"Saved the charter of {found.name}.")
    return _drawer(request, found, form.status_code, tab="charter", charter_form=form)


@require_POST
def member_model(request: UserRequest, project_id: UUID, name: str) -> HttpResponse:
    user = request.user
    found = get_member(user, project_id, name, Role.OWNER)
    with locked(request, found.project.lock, found):
        form = forms.MemberModelForm(found, request.POST)
        if form.is_valid():
            with refusals_on(form):
                actions.update_member(user, found, **form.cleaned_data)
                return _done(request, found.project, f"Saved the model of {found.name}.")
    return _drawer(request, get_member(user, project_id, name), form.status_code, model_form=form)


@require_POST
def re_role(request: UserRequest, project_id: UUID, name: str) -> HttpResponse:
    found = get_member(request.user, project_id, name, Role.OWNER)
    with locked(request, found.project.lock, found):
        form = forms.RoleForm(found, request.POST)
        if form.is_valid():
            role = RoleDefinition.from_catalog(form.cleaned_data["role"])
            actions.update_member(request.user, found, role=role)
            return _done(request, found.project, f"{found.name} is now the {role.title}.")
    return _drawer(request, found, form.status_code, role_form=form)


@require_POST
def lead(request: UserRequest, project_id: UUID, name: str) -> HttpResponse:
    found = get_member(request.user, project_id, name, Role.OWNER)
    actions.update_member(request.user, found, lead=True)
    return _done(request, found.project, f"{found.name} now takes the steps that name nobody.")


@require_POST
def retire(request: UserRequest, project_id: UUID, name: str) -> HttpResponse:
    found = get_member(request.user, project_id, name, Role.OWNER)
    actions.retire_member(request.user, found)
    return _done(request, found.project, f"{found.name} has retired.")


@require_POST
def mirror(request: UserRequest, project_id: UUID) -> HttpResponse:
    project, on = get_project(request.user, project_id), "on" in request.POST
    actions.set_mirror(request.user, project, on=on)
    return _done(request, project, f"The mirror is {'on' if on else 'off. Its files stay'}.")


@require_http_methods(["GET", "POST"])
def models(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER if request.POST else Role.VIEWER)
    with locked(request, project):
        initial = {"pin": project.model, **Squad.of(project).tier_models}
        form = forms.ModelsForm(request.POST or None, initial=initial)
        if form.is_valid():
            with refusals_on(form):
                tiers = dict(form.cleaned_data)
                actions.set_models(request.user, project, pin=tiers.pop("pin"), tiers=tiers)
                messages.success(request, "Saved. It applies from each agent's next model call.")
                return redirect("squads:models", project.pk)
    in_force = [(each, model_for(project, each)) for each in project.members.active()]
    problems = dict.fromkeys(model_problem(model.name) for _, model in in_force)
    context = {
        "project": project,
        "form": form,
        "site_default": default_model_name(),
        "in_force": in_force,
        "problems": list(filter(None, problems)),
    }
    return render(request, "projects/squads/models.html", context, status=form.status_code)


def _done(request: UserRequest, project: Project, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("squads:team", project.pk)


def _team_context(request: UserRequest, project: Project) -> dict[str, Any]:
    everyone = list(project.members.all())
    groups = {
        "all": everyone,
        "active": [each for each in everyone if each.is_active],
        "retired": [each for each in everyone if not each.is_active],
    }
    shown = show if (show := request.GET.get("show", "")) in groups else "active"
    files = project.mirrored_files.filter(collection=team_files.COLLECTION)
    return {
        "project": project,
        "is_owner": project.role_of(request.user) == Role.OWNER,
        "groups": groups,
        "shown": shown,
        "members": groups[shown],
        "lead": project.members.assignable().first(),
        "on_call": roles_on_call(project),
        "proposals": project.casting_proposals.filter(status=Proposal.Status.OPEN),
        "jobs": casting.unfinished_jobs(request.user).filter(project=project, ended_at=None),
        "mirror_is_on": writing.is_on(project),
        "mirror_is_written": files.exists(),
        "mirror_problems": sorted({file.problem for file in files if file.problem}),
    }


def _drawer(
    request: UserRequest, member: Member, status: int = 200, **overrides: object
) -> HttpResponse:
    context = _team_context(request, member.project)
    context |= {
        "member": member,
        "can_edit": context["is_owner"] and member.is_active,
        "model": model_for(member.project, member),
        "changes": member.changes.select_related("user")[:20],
        "runs": runs_worked_in(member, 20),
        "tab": "overview",
        "model_form": forms.MemberModelForm(member),
        "role_form": forms.RoleForm(member),
        "charter_form": forms.CharterForm(member),
        **overrides,
    }
    template = (
        "projects/squads/drawer.html"
        if getattr(request, "htmx", False)
        else "projects/squads/team.html"
    )
    return render(request, template, context, status=status)
