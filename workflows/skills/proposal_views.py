from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from projects.models import Role
from projects.people.access import UserRequest, get_project
from projects.refusals import refusals_on
from projects.web.editing import Change, EditForm
from projects.web.fields import CODE
from workflows.models import SkillProposal
from workflows.skills import proposals
from workflows.skills.document import read_skill
from workflows.skills.library import find_skill


class AcceptForm(EditForm):
    text = forms.CharField(
        label="SKILL.md",
        strip=False,
        widget=forms.Textarea({**CODE, "rows": 14}),
        help_text="You can edit it before you accept it.",
    )
    allow_tools = forms.BooleanField(required=False, label="Allow this change to the tools")

    def __init__(self, proposal: SkillProposal, data: QueryDict | None) -> None:
        skill = find_skill(proposal.project, proposal.skill_id)
        stored = {"The skill": skill.text if skill else ""}
        super().__init__(data, initial={"text": proposal.text}, stored=stored)
        text = data.get("text", "") if data else proposal.text
        self.widenings = proposals.widenings(proposal, text)
        if self.widenings:
            self.fields["allow_tools"].help_text = " ".join(self.widenings)
        else:
            del self.fields["allow_tools"]


@require_http_methods(["GET", "POST"])
def detail(request: UserRequest, project_id: UUID, skill_proposal_id: int) -> HttpResponse:
    role = Role.CONTRIBUTOR if request.method == "POST" else Role.VIEWER
    project = get_project(request.user, project_id, role)
    proposal = get_object_or_404(project.skill_proposals, pk=skill_proposal_id)
    form = AcceptForm(proposal, request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            proposals.accept_proposal(request.user, proposal, **form.cleaned_data)
            messages.success(request, "Accepted. Steps that start from now on get this version.")
            return redirect("skills:detail", project.pk, proposal.skill_id)
    context = {
        "project": project,
        "proposal": proposal,
        "form": form,
        "change": Change("SKILL.md", proposal.base_text, proposal.text),
        "warnings": read_skill(proposal.skill_id, proposal.text.encode()).problems,
        "is_outdated": proposal.is_pending and proposals.is_outdated(proposal),
    }
    return render(request, "workflows/skills/proposal.html", context, status=form.status_code)


@require_POST
def reject(request: UserRequest, project_id: UUID, skill_proposal_id: int) -> HttpResponse:
    project = get_project(request.user, project_id)
    proposal = get_object_or_404(project.skill_proposals, pk=skill_proposal_id)
    proposals.reject_proposal(request.user, proposal)
    messages.success(request, f"Rejected the proposal for {proposal.skill_id}.")
    return redirect("skills:list", project.pk)
