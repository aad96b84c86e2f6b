"""The form that a workflow's declared inputs make."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import capfirst

from workflows.language import Input, Workflow
from workflows.language.context.references import as_text
from workflows.language.context.values import InvalidInputs, is_blank, resolve_inputs, typed


class InputsForm(forms.Form):
    """Its fields only carry text. The check is the one that every other way of starting makes."""

    prefix = "input"

    def __init__(
        self,
        workflow: Workflow | None,
        data: QueryDict | None = None,
        given: Mapping[str, object] | None = None,
    ) -> None:
        self.inputs = workflow.inputs if workflow else ()
        defaults = {each.key: typed(each, each.default) for each in self.inputs if each.default}
        initial = {key: as_text(value) for key, value in {**defaults, **(given or {})}.items()}
        super().__init__(data, initial=initial)
        self.fields.update({each.key: _field(each) for each in self.inputs})

    def clean(self) -> dict[str, Any]:
        given = {key: value for key, value in self.cleaned_data.items() if not is_blank(value)}
        try:
            resolve_inputs(self.inputs, given)
        except InvalidInputs as invalid:
            for key, message in invalid.errors.items():
                self.add_error(key, message)
        return given


def _field(declared: Input) -> forms.Field:
    is_needed = declared.required and not declared.default
    attrs: dict[str, Any] = {"required": is_needed}
    blank = [] if declared.default else [("", "Choose…" if is_needed else "Not set")]
    widgets = {
        "text": forms.Textarea({**attrs, "rows": 1}),
        "number": forms.NumberInput({**attrs, "step": "any"}),
        "url": forms.URLInput({**attrs, "placeholder": "https://"}),
        "boolean": forms.Select(attrs, [*blank, ("true", "Yes"), ("false", "No")]),
        "select": forms.Select(attrs, [*blank, *((each, each) for each in declared.options)]),
    }
    label = declared.label or capfirst(declared.key.replace("_", " "))
    return forms.CharField(
        label=label if declared.required or declared.default else f"{label} (optional)",
        help_text=declared.description,
        required=False,
        widget=widgets[declared.type],
    )
