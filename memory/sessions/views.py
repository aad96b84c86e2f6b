from functools import partial
from uuid import UUID

from django import forms
from django.http import HttpResponse

from memory.pages import MemoryPage
from memory.sessions.actions import update_session
from memory.sessions.models import MAX_SUMMARY, Session
from projects.models import Role
from projects.people.access import UserRequest
from projects.web.editing import EditForm


class SessionForm(EditForm):
    focus_area = forms.CharField(max_length=500)
    active_issues = forms.CharField(
        max_length=MAX_SUMMARY, required=False, widget=forms.Textarea({"rows": 3})
    )
    summary = forms.CharField(
        max_length=MAX_SUMMARY,
        required=False,
        widget=forms.Textarea({"rows": 5}),
        help_text="The Scribe adds a line for each completed run.",
    )
    end = forms.BooleanField(label="End this session", required=False)


def session(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = MemoryPage(request, project_id, "decisions", Role.CONTRIBUTOR)
    with page.locked():
        current = Session.objects.filter(project=page.project).current()
        notes = current.notes if current else {}
        form = SessionForm(page.data, initial=notes, stored=notes)
        if current is None:
            del form.fields["end"]
        save = partial(update_session, page.user, page.project)
        done = page.save(form, save, "Saved the session.")
    return done or page.show(
        form,
        heading="Open session",
        button="Save",
        explanation="Runs receive these notes until the session ends.",
    )
