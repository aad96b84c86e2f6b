from functools import partial
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse

from memory.context.actions import set_core_context
from memory.context.models import core_context_of
from memory.pages import MemoryPage
from memory.records import MAX_CONTENT
from projects.models import Role


class CoreContextForm(forms.Form):
    content = forms.CharField(
        max_length=MAX_CONTENT,
        required=False,
        widget=forms.Textarea({"rows": 12}),
        help_text="What the project is for, who uses it, and how things are done here.",
    )


def core_context(request: HttpRequest, project_id: UUID) -> HttpResponse:
    page = MemoryPage(request, project_id, "decisions", Role.OWNER)
    return page.edit(
        CoreContextForm(page.data, initial={"content": core_context_of(page.project).content}),
        partial(set_core_context, page.user, page.project),
        "Saved the core context.",
        heading="Core context",
        button="Save",
        explanation="Every agent receives this in every run.",
    )
