from copy import copy
from functools import partial
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET, require_POST

from memory.agent_memory import actions
from memory.agent_memory.models import SHARED_TAG, Importance, Memory
from memory.pages import MemoryPage
from memory.records import MAX_CONTENT, Trust
from memory.search.ranking import matching
from projects.models import Project, Role
from projects.people.access import UserRequest
from projects.web.editing import EditForm

Page = partial(MemoryPage, tab="memories")


class MemoryForm(forms.Form):
    type = forms.ChoiceField(choices=Memory.Type.choices)
    importance = forms.ChoiceField(choices=Importance.choices, initial=Importance.MEDIUM)
    content = forms.CharField(max_length=MAX_CONTENT, widget=forms.Textarea({"rows": 6}))
    tags = forms.CharField(
        max_length=300,
        required=False,
        help_text=f"Separated by commas. With {SHARED_TAG}, every agent has it once approved.",
    )


class NewMemoryForm(MemoryForm):
    agent_name = forms.ChoiceField(label="Agent")

    field_order = ["agent_name"]

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field = self.fields["agent_name"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(member.name, str(member)) for member in project.members.active()]


class RevisionForm(EditForm, MemoryForm):
    pass


@require_GET
def memories(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = Page(request, project_id)
    stored = Memory.objects.filter(project=page.project)
    agent, state = request.GET.get("agent", ""), request.GET.get("state", "")
    found = stored.filter(matching(page.query), is_archived=state == "archived")
    if agent:
        found = found.filter(agent_name=agent)
    if state in Trust.values:
        found = found.filter(trust=state)
    return page.render(
        "memories",
        page=page.paged(found),
        agents=stored.order_by("agent_name").values_list("agent_name", flat=True).distinct(),
        agent=agent,
        states=[*Trust.choices, ("archived", "Archived")],
        chosen_state=state,
    )


def new_memory(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = Page(request, project_id, role=Role.CONTRIBUTOR)
    form = NewMemoryForm(page.project, page.data)
    save = partial(actions.record_memory, page.user, page.project)
    return page.save(form, save, "Added the memory.") or page.show(
        form,
        heading="New memory",
        button="Add",
        explanation="It starts as pending, and informs its own agent alone.",
    )


def memory(request: UserRequest, project_id: UUID, pk: int) -> HttpResponse:
    page = Page(request, project_id)
    shown = _memory(page, pk)
    with page.locked(shown):
        form = RevisionForm(page.data, initial=shown.snapshot)
        form.fields["type"].disabled = bool(shown.decision_id)
        save = partial(actions.edit_memory, page.user, copy(shown))
        done = page.save(form, save, "Saved the memory.")
    keeper = Role.OWNER if shown.decision_id else Role.CONTRIBUTOR
    return done or page.show(
        form,
        "memory",
        memory=shown,
        page=page.paged(shown.revisions.all()),
        may_restore=(page.project.role_of(page.user) or Role.VIEWER) >= keeper,
    )


@require_POST
def approve(request: UserRequest, project_id: UUID, pk: int) -> HttpResponse:
    page = Page(request, project_id)
    actions.approve_memory(page.user, _memory(page, pk), page.number("expected_revision"))
    return page.done("Approved the memory.")


@require_POST
def archive(request: UserRequest, project_id: UUID, pk: int, archived: bool = True) -> HttpResponse:
    page = Page(request, project_id)
    actions.archive_memory(page.user, _memory(page, pk), archived=archived)
    return page.done("Archived the memory." if archived else "Brought the memory back.")


@require_POST
def restore(request: UserRequest, project_id: UUID, pk: int) -> HttpResponse:
    page = Page(request, project_id)
    revision = page.number("revision")
    actions.restore_memory(page.user, _memory(page, pk), revision, page.number("expected_revision"))
    return page.done(f"Restored revision {revision}.")


def _memory(page: MemoryPage, pk: int) -> Memory:
    return get_object_or_404(Memory, project=page.project, pk=pk)
