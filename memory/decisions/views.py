from copy import copy
from functools import partial
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET, require_POST

from memory.context.models import core_context_of
from memory.decisions import inbox, ledger
from memory.decisions.models import Decision, EntryType, InboxEntry
from memory.pages import MemoryPage
from memory.records import MAX_CONTENT
from memory.search.words import mentioning
from memory.sessions.models import Session
from projects.models import Project, Role
from projects.people.access import UserRequest
from projects.web.editing import EditForm

Page = partial(MemoryPage, tab="decisions")


class WordingForm(forms.Form):
    title = forms.CharField(max_length=200)
    content = forms.CharField(max_length=MAX_CONTENT, widget=forms.Textarea({"rows": 6}))
    rationale = forms.CharField(
        max_length=MAX_CONTENT, required=False, widget=forms.Textarea({"rows": 3})
    )


class ProposalForm(WordingForm):
    type = forms.ChoiceField(
        choices=EntryType.choices,
        initial=EntryType.ARCHITECTURAL,
        help_text="Architectural and scope decisions bind every agent. Learnings, patterns and "
        "updates are recalled when they bear on a task. Agents can search for the others.",
    )

    field_order = ["type"]


class DecisionForm(ProposalForm):
    supersedes = forms.ModelChoiceField(
        Decision.objects.none(), required=False, empty_label="No earlier decision"
    )

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field = self.fields["supersedes"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = Decision.objects.filter(project=project, status=Decision.Status.ACTIVE)


class RevisionForm(EditForm, WordingForm):
    status = forms.ChoiceField(choices=Decision.Status.choices)


@require_GET
def decisions(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = Page(request, project_id)
    words = mentioning(page.query, "title", "content", "rationale", "author", "type")
    entries = InboxEntry.objects.filter(words, project=page.project)
    found = Decision.objects.filter(words, project=page.project).select_related("superseded_by")
    active = {"status": Decision.Status.ACTIVE}
    lists = {
        "active": found.filter(**active),
        "retired": found.exclude(**active),
        "resolved": entries.exclude(status=InboxEntry.Status.PENDING),
    }
    show = request.GET.get("show", "")
    show = show if show in lists else "active"
    return page.render(
        "decisions",
        show=show,
        proposals=page.paged(entries.pending(), "proposals"),
        page=page.paged(lists[show]),
        core=core_context_of(page.project),
        session=Session.objects.filter(project=page.project).current(),
    )


def new_decision(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = Page(request, project_id, role=Role.OWNER)
    form = DecisionForm(page.project, page.data, initial={"supersedes": request.GET.get("after")})
    save = partial(ledger.record_decision, page.user, page.project)
    done = page.save(form, save, "Recorded the decision.")
    return done or page.show(form, heading="New decision", button="Record")


def propose(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = Page(request, project_id, role=Role.CONTRIBUTOR)
    save = partial(inbox.submit_entry, page.user, page.project)
    form = ProposalForm(page.data)
    done = page.save(form, save, "Your proposal is waiting for an owner.")
    return done or page.show(form, heading="New proposal", button="Propose")


def promote(request: UserRequest, project_id: UUID, pk: int) -> HttpResponse:
    page = Page(request, project_id, role=Role.OWNER)
    entry = get_object_or_404(InboxEntry, project=page.project, pk=pk)
    form = DecisionForm(page.project, page.data, initial=entry.wording)
    save = partial(inbox.merge_entry, page.user, entry)
    return page.save(form, save, "Promoted the proposal to a decision.") or page.show(
        form,
        heading="Promote a proposal",
        button="Promote",
        explanation="Your wording enters the ledger. The inbox keeps what was proposed.",
    )


@require_POST
def merge(request: UserRequest, project_id: UUID, pk: int) -> HttpResponse:
    page = Page(request, project_id)
    inbox.merge_entry(page.user, get_object_or_404(InboxEntry, project=page.project, pk=pk))
    return page.done("Merged the proposal into the ledger.")


@require_POST
def reject(request: UserRequest, project_id: UUID, pk: int) -> HttpResponse:
    page = Page(request, project_id)
    entry = get_object_or_404(InboxEntry, project=page.project, pk=pk)
    inbox.reject_entry(page.user, entry, request.POST.get("reason", ""))
    return page.done("Rejected the proposal. It is kept under Resolved proposals.")


def decision(request: UserRequest, project_id: UUID, pk: int) -> HttpResponse:
    page = Page(request, project_id)
    shown = get_object_or_404(Decision, project=page.project, pk=pk)
    with page.locked(shown):
        form = RevisionForm(page.data, initial=shown.snapshot)
        save = partial(ledger.revise_decision, page.user, copy(shown))
        done = page.save(form, save, "Saved the decision.")
    revisions = page.paged(shown.revisions.all())
    return done or page.show(form, "decision", decision=shown, page=revisions)


@require_POST
def approve(request: UserRequest, project_id: UUID, pk: int) -> HttpResponse:
    page = Page(request, project_id)
    decision = get_object_or_404(Decision, project=page.project, pk=pk)
    ledger.approve_decision(page.user, decision, page.number("expected_revision"))
    return page.done("Approved the decision.")


@require_POST
def restore(request: UserRequest, project_id: UUID, pk: int) -> HttpResponse:
    page = Page(request, project_id)
    decision = get_object_or_404(Decision, project=page.project, pk=pk)
    revision = page.number("revision")
    ledger.restore_decision(page.user, decision, revision, page.number("expected_revision"))
    return page.done(f"Restored revision {revision}.")
