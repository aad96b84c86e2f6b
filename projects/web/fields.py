"""Form fields and widgets that Django lacks."""

from typing import Any

from django import forms
from django.core.validators import MaxLengthValidator
from django.forms.renderers import TemplatesSetting

VERBATIM = {"autocapitalize": "none", "autocomplete": "off", "spellcheck": "false"}
"""Attributes that keep a browser from improving what is typed."""
CODE: dict[str, Any] = {"class": "mono", **VERBATIM}


class LinesField(forms.Field):
    """A list, typed one item a line."""

    def __init__(self, *, rows: int = 3, max_items: int | None = None, **options: Any) -> None:
        options.setdefault("required", False)
        super().__init__(widget=forms.Textarea({"rows": rows, **CODE}), **options)
        if max_items is not None:
            self.validators.append(MaxLengthValidator(max_items, f"Name at most {max_items}."))

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list | tuple) else value

    def to_python(self, value: Any) -> list[str]:
        if isinstance(value, list | tuple):
            return list(value)
        if "\0" in (value or ""):
            raise forms.ValidationError("Remove the NUL character.")
        return [line.strip() for line in (value or "").split("\n") if line.strip()]


class LongTextField(forms.CharField):
    """Kept as typed, but for the CRLF that browsers put in every textarea."""

    def __init__(self, *, rows: int, attrs: dict[str, Any] | None = None, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, **(attrs or {})})
        super().__init__(strip=False, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class SecretInput(forms.PasswordInput):
    """Browsers ignore "off" on a password input, and would fill in the sign-in password."""

    def __init__(self) -> None:
        super().__init__({"autocomplete": "new-password"})


class SecretTextarea(forms.Textarea):
    """A form that comes back does not repeat it, and the browser does not keep it as unsent."""

    def __init__(self, *, rows: int) -> None:
        super().__init__({"rows": rows, "data-secret": True, **CODE})

    def format_value(self, value: Any) -> None:
        return None


class FormRenderer(TemplatesSetting):
    """Makes ``{{ form }}`` and ``{{ field.as_field_group }}`` look the same on every page."""

    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
