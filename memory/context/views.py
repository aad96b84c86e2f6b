from functools import partial
from uuid import UUID

from django import forms
from django.http import HttpResponse

from memory.context.actions import set_core_context
from memory.context.models import core_context_of
from memory.pages import MemoryPage
from memory.records import MAX_CONTENT
from projects.models import Role
from projects.people.access import UserRequest
from projects.web.editing import EditForm


class CoreContextForm(EditForm):
    content = forms.CharField(
        max_length=MAX_CONTENT,
        required=False,
        widget=forms.Textarea({"rows": 12}),
        help_text="What the project is for, who uses it, and how things are done here.",
    )


def core_context(request: UserRequest, project_id: UUID) -> HttpResponse:
    page = MemoryPage(request, project_id, "decisions", Role.OWNER)
    with page.locked():
        stored = core_context_of(page.project)
        form = CoreContextForm(page.data, initial={"content": stored.content})
        save = partial(set_core_context, page.user, page.project)
        done = page.save(form, save, "Saved the core context.")
    return done or page.show(
        form,
        heading="Core context",
        button="Save",
        explanation="Every agent receives this in every run.",
    )
