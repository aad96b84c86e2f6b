from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe

from projects import actions
from projects.forms import GeneralSettingsForm
from projects.llm.providers.coding_agents import agents_to_offer
from projects.llm.providers.selection import has_model
from projects.models import Project, Role
from projects.people import members
from projects.people.access import UserRequest, get_project
from projects.people.forms import MemberRoleForm, NewMemberForm
from projects.refusals import Refusal, refusals_on
from projects.repository.git import GitError
from projects.web.editing import locked

PROJECTS_PER_PAGE = 50


@require_safe
def project_list(request: UserRequest) -> HttpResponse:
    projects = Project.objects.accessible_to(request.user)
    page = Paginator(projects, PROJECTS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"page": page, "has_model": has_model(), "found_agents": agents_to_offer}
    return render(request, "projects/list.html", context)


def general_settings(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER if request.POST else Role.VIEWER)
    try:
        branches, git_problem = actions.branches_of(project), ""
    except GitError as error:
        branches, git_problem = [], error.message
    with locked(request, project):
        form = GeneralSettingsForm(project, branches, request.POST or None)
        if form.is_valid():
            with refusals_on(form):
                actions.update_project(request.user, project, **form.cleaned_data)
                messages.success(request, "Saved.")
                return redirect("projects:settings", project.pk)
            project.refresh_from_db()
    context = {"project": project, "form": form, "branches": branches, "git_problem": git_problem}
    return render(request, "projects/general.html", context, status=form.status_code)


@require_POST
def first_commit(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    actions.create_first_commit(request.user, project)
    messages.success(request, f"Made an empty first commit on {project.default_branch}.")
    return redirect(project)


@require_POST
@sensitive_post_parameters("token")
def push(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    actions.push(request.user, project, request.POST.get("token", "").strip())
    messages.success(request, f"Pushed {project.default_branch} to {project.source_repository}.")
    return redirect("projects:settings", project.pk)


@require_POST
def delete(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    actions.delete_project(request.user, project)
    messages.success(request, f"Deleted {project}. Its repository stays at {project.path}.")
    return redirect("projects:list")


def people(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER if request.POST else Role.VIEWER)
    form = NewMemberForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            membership = members.add_member(request.user, project, **form.cleaned_data)
            messages.success(request, f"Added {membership.user}.")
            return redirect("projects:people", project.pk)
    return _people(request, project, form)


@require_POST
def change_role(request: UserRequest, project_id: UUID, user_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.OWNER)
    with locked(request, project.lock):
        membership = get_object_or_404(project.memberships, user=user_id)
        form = MemberRoleForm(membership, request.POST)
        if form.is_valid():
            members.change_role(request.user, membership, form.cleaned_data["role"])
            role = membership.get_role_display()
            messages.success(request, f"{membership.user} now has the {role} role.")
            return redirect("projects:people", project_id)
    if not form.changes:
        raise Refusal("invalid_role", "Choose Owner, Contributor or Viewer.")
    return _people(request, project, NewMemberForm(), form)


def _people(
    request: UserRequest, project: Project, form: NewMemberForm, stale: MemberRoleForm | None = None
) -> HttpResponse:
    memberships = project.memberships.select_related("user").order_by("-role", "user__username")
    role_forms = [
        stale if stale and stale.membership == each else MemberRoleForm(each)
        for each in memberships
    ]
    context = {"project": project, "form": form, "role_forms": role_forms, "roles": Role.choices}
    status = stale.status_code if stale else 200
    return render(request, "projects/people.html", context, status=status)


@require_POST
def remove_member(request: UserRequest, project_id: UUID, user_id: int) -> HttpResponse:
    membership = get_object_or_404(get_project(request.user, project_id).memberships, user=user_id)
    members.remove_member(request.user, membership)
    if membership.user == request.user:
        messages.success(request, f"You left {membership.project}.")
        return redirect("projects:list")
    messages.success(request, f"Removed {membership.user}.")
    return redirect("projects:people", project_id)
