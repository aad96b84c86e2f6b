from django import forms
from django.contrib import admin
from django.http import HttpRequest

from projects.admin_access import ProjectAdminMixin
from projects.people.access import acting_user
from projects.refusals import refusals_on
from projects.web.fields import LinesField
from runs.guardrails import actions
from runs.guardrails.models import Guardrail, Stage

SETTABLE = ["description", "action", "stages", "patterns", "exceptions", "tags", "always_on"]


class GuardrailAdminForm(forms.ModelForm[Guardrail]):
    stages = forms.MultipleChoiceField(choices=Stage, widget=forms.CheckboxSelectMultiple)
    patterns = LinesField()
    exceptions = LinesField()
    tags = LinesField()

    def clean(self) -> None:
        super().clean()
        if not self.errors:
            stored = {"pk": self.instance.pk, "slug": self.instance.slug}
            with refusals_on(self):
                actions.checked(Guardrail(**stored | self.cleaned_data))


@admin.register(Guardrail)
class GuardrailAdmin(ProjectAdminMixin):
    writes = ["add", "change", "delete"]
    form = GuardrailAdminForm
    fields = ["project", "slug", *SETTABLE]
    list_display = ["slug", "project", "action", "always_on"]
    list_filter = ["action", "always_on"]

    def get_readonly_fields(self, request: HttpRequest, obj: Guardrail | None = None) -> list[str]:
        return ["project", "slug"] if obj else []

    def save_model(
        self, request: HttpRequest, obj: Guardrail, form: forms.Form, change: bool
    ) -> None:
        if change:
            actions.change_guardrail(acting_user(request), obj, **form.cleaned_data)
        else:
            obj.pk = actions.add_guardrail(acting_user(request), **form.cleaned_data).pk

    def delete_model(self, request: HttpRequest, obj: Guardrail) -> None:
        actions.remove_guardrail(acting_user(request), obj)
