from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from projects.base.yaml import dump, retyped
from projects.models import Project, Role
from projects.people.access import UserRequest, get_project
from projects.refusals import refusals_on
from projects.web.editing import EditForm, locked
from projects.web.fields import CODE
from workflows.library.entries import list_workflows
from workflows.models import SkillProposal
from workflows.skills import actions
from workflows.skills.document import MAX_BYTES, MAX_DESCRIPTION, Skill
from workflows.skills.library import (
    DIRECTORY,
    find_skill,
    is_chosen_by,
    list_skills,
    source_of,
    supporting_files,
)


class NewSkillForm(forms.Form):
    name = forms.CharField(
        max_length=64,
        widget=forms.TextInput({**CODE, "placeholder": "database-migrations"}),
        help_text="Lower-case letters, digits and hyphens. Workflows ask for it by this name.",
    )
    description = forms.CharField(
        max_length=MAX_DESCRIPTION, help_text="What it does, and when to use it."
    )
    tags = forms.CharField(
        required=False,
        max_length=500,
        help_text="With spaces between them. A workflow can ask for every skill with a tag.",
    )
    allowed_tools = forms.CharField(
        required=False,
        max_length=2000,
        widget=forms.TextInput({**CODE, "placeholder": "Read Grep Edit Bash(git:*)"}),
        help_text="The agent keeps only these. Leave it empty to take no tool away.",
    )
    instructions = forms.CharField(
        max_length=MAX_BYTES, widget=forms.Textarea({"rows": 14}), help_text="In Markdown."
    )

    def as_file(self) -> str:
        given = self.cleaned_data
        front = {
            "name": given["name"],
            "description": given["description"],
            "allowed-tools": given["allowed_tools"],
            "metadata": given["tags"] and {"tags": given["tags"]},
        }
        head = dump({key: value for key, value in front.items() if value})
        return "---\n{}---\n\n{}\n".format(head, given["instructions"].replace("\r\n", "\n"))


class SkillFileForm(EditForm):
    text = forms.CharField(
        label="SKILL.md", strip=False, widget=forms.Textarea({**CODE, "rows": 26})
    )

    def as_file(self, skill: Skill) -> str:
        """A browser sends CRLF, whatever the file had."""
        return retyped(skill.text, self.cleaned_data["text"])


def get_skill(project: Project, skill_id: str) -> Skill:
    if skill := find_skill(project, skill_id):
        return skill
    raise Http404


@require_safe
def skill_list(request: UserRequest, project_id: UUID) -> HttpResponse:
    project = get_project(request.user, project_id)
    waiting = project.skill_proposals.filter(status=SkillProposal.Status.PENDING)
    context = {
        "project": project,
        "skills": list_skills(project),
        "directory": DIRECTORY,
        "proposals": waiting.defer("text", "base_text"),
    }
    return render(request, "workflows/skills/list.html", context)


@require_safe
def detail(request: UserRequest, project_id: UUID, skill_id: str) -> HttpResponse:
    project = get_project(request.user, project_id)
    skill = get_skill(project, skill_id)
    workflows = [entry.workflow for entry in list_workflows(project) if entry.workflow]
    context = {
        "project": project,
        "skill": skill,
        "source": source_of(project, skill.id),
        "files": [] if skill.errors else supporting_files(project, skill.id),
        "used_by": [workflow for workflow in workflows if is_chosen_by(skill, workflow)],
    }
    return render(request, "workflows/skills/detail.html", context)


@require_http_methods(["GET", "POST"])
def new(request: UserRequest, project_id: UUID) -> HttpResponse:
    user = request.user
    project = get_project(user, project_id, Role.CONTRIBUTOR)
    form = NewSkillForm(request.POST or None)
    if form.is_valid():
        name = form.cleaned_data["name"]
        with refusals_on(form):
            actions.save_skill(user, project, name, form.as_file(), expected_digest=actions.NO_FILE)
            return redirect("skills:detail", project.pk, name)
    return render(request, "workflows/skills/form.html", {"project": project, "form": form})


@require_http_methods(["GET", "POST"])
def edit(request: UserRequest, project_id: UUID, skill_id: str) -> HttpResponse:
    project = get_project(request.user, project_id, Role.CONTRIBUTOR)
    with locked(request, project.lock):
        skill = get_skill(project, skill_id)
        form = SkillFileForm(request.POST or None, initial={"text": skill.text})
        if form.is_valid():
            with refusals_on(form):
                actions.save_skill(request.user, project, skill.id, form.as_file(skill))
                messages.success(request, "Saved. Steps that start from now on get this version.")
                return redirect("skills:detail", project.pk, skill.id)
    context = {"project": project, "form": form, "skill": skill}
    return render(request, "workflows/skills/form.html", context, status=form.status_code)


@require_POST
def delete(request: UserRequest, project_id: UUID, skill_id: str) -> HttpResponse:
    user = request.user
    project = get_project(user, project_id)
    skill = get_skill(project, skill_id)
    actions.delete_skill(user, project, skill.id, expected_digest=request.POST.get("digest"))
    messages.success(request, f"Deleted {skill.id}.")
    return redirect("skills:list", project.pk)
