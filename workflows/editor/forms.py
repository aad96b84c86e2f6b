"""The inspector's forms. Their fields, limits and help come from the grammar."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from django import forms
from django.core.validators import MaxLengthValidator

from projects.base.yaml import Data, Path, Source
from projects.base.yaml.problems import Origin
from projects.web.fields import CODE, LinesField
from workflows.editor.operations.graph import NO_PATHS
from workflows.language import Problem
from workflows.language.fields import Field, Kind
from workflows.language.grammar import LIMIT_FIELDS, ON_BY_DEFAULT
from workflows.language.options import OPTION_FIELDS
from workflows.language.reading.records import BOOLEANS, canonical
from workflows.triggers.wording import OVERLAP_LABEL

Choices = list[tuple[str, str]]

LABELS = {
    "auto_memory": "Automatic memory",
    "branches": "Verdicts",
    "checks": "Check set",
    "cron": "Cron expression",
    "declared_output_paths": "Output files",
    "for_each": "For each",
    "land": "Land the change",
    "overlap": OVERLAP_LABEL,
    "max_items": "Most items",
    "max_parallel": "Most at once",
    "min_successes": "Successes needed",
    "overwrite": "Replace existing files",
    "save_as": "Save the result as",
    "timezone": "Time zone",
    "tsv_tool_results": "Tool results as TSV",
    "when": "Verdict",
    "writes": "May change",
}
# These rewrite other parts of the text, or mean nothing half typed, so they wait for Enter or Tab.
NOT_WHILE_TYPING = (
    "id",
    "cron",
    "base_branch",
    "credential",
    "time_of_day",
    "timezone",
    "day_of_month",
    "declared_output_paths",
    "key",
    "save_as",
    "timeout",
    *OPTION_FIELDS,
)
INHERITED = ("", "Not set")


class Row(NamedTuple):
    field: forms.BoundField
    suggestions: list[str]
    references: list[str]


class SwitchField(forms.TypedChoiceField):
    def __init__(self, **options: Any) -> None:
        choices = [INHERITED, ("true", "On"), ("false", "Off")]
        super().__init__(choices=choices, coerce=BOOLEANS.__getitem__, **options)


class PartForm(forms.Form):
    """One mapping of the draft. It is bound to the draft's values, so it can show errors."""

    def __init__(
        self,
        part: str,
        source: Source,
        path: Path,
        fields: Iterable[Field],
        choices: Mapping[str, Choices],
        suggestions: Mapping[str, list[str]] | None = None,
    ) -> None:
        """A field with ``choices`` takes only those, and one with ``suggestions`` any text."""
        self.part, self.path = part, path
        self._suggestions = suggestions or {}
        self._references: dict[str, list[str]] = {}
        # In a template, a field hides an attribute of the same name, and some have one named key.
        self.dom_id = "-".join(map(str, [part, *path[1:]]))
        self.values: dict[str, Any] = {}
        super().__init__(auto_id=f"{self.dom_id}-%s", use_required_attribute=False)
        self.data, self.is_bound = self.values, True
        for field in fields:
            if field.kind in (Kind.RECORDS, Kind.DATA):  # These have forms of their own.
                continue
            options = choices.get(field.name, [(each, each) for each in field.choices])
            holder = ("limits",) if field in LIMIT_FIELDS.values() else path
            value = _shown(field, source.get((*holder, field.name)), options)
            self.values[field.name] = value
            if field.kind is Kind.NAMES and field.name in choices:
                self.fields[field.name] = _names_field(field, options, self.values)
            else:
                self.fields[field.name] = _form_field(field, options, value)
            if field.name in self._suggestions:
                attrs = self.fields[field.name].widget.attrs
                attrs["list"] = f"{self.dom_id}-{field.name}-suggestions"

    def offer_references(self, names: Iterable[str], paths: list[str]) -> None:
        self._references = dict.fromkeys(names, paths)

    def main_fields(self) -> list[Row]:
        return [self._row(field) for field in self if not self._is_option(field.name)]

    def option_fields(self) -> list[Row]:
        return [self._row(field) for field in self if self._is_option(field.name)]

    def _row(self, field: forms.BoundField) -> Row:
        name = field.name
        return Row(field, self._suggestions.get(name, []), self._references.get(name, []))

    def _is_option(self, name: str) -> bool:
        return name in OPTION_FIELDS and self.part in ("workflow", "node")

    def options_set(self) -> int:
        return sum(bool(row.field.value()) for row in self.option_fields())

    def options_have_errors(self) -> bool:
        return any(row.field.errors for row in self.option_fields())

    def enter(self, name: str, values: list[str]) -> None:
        """Put what a person entered in place of the draft's value."""
        is_list = isinstance(self.fields[name], forms.MultipleChoiceField)
        if not is_list:
            self.values[name] = "".join(values[:1]).replace("\r\n", "\n")
            return
        # Boxes are posted in the order of the page, and the draft keeps its own.
        kept = [each for each in self.values[name] if each in values]
        self.values[name] = [*dict.fromkeys(filter(None, [*kept, *values]))]

    def entered(self, name: str) -> Data:
        value: Data = self.cleaned_data[name]
        return value

    def show(self, problems: Iterable[Problem], origin: Origin) -> list[Problem]:
        """Put errors beside the fields that they point at, and return the other problems."""
        names = {position: name for name, position in origin.fields.items() if name in self.fields}
        others = []
        for problem in problems:
            name = names.get((problem.line, problem.column))  # type: ignore[call-overload]
            if name and problem.severity == "error":
                self.add_error(name, f"{problem.message} {problem.remedy}")
            else:
                others.append(problem)
        return others


def _shown(field: Field, written: Any, options: Choices) -> Any:
    text = written if isinstance(written, str) else ""
    items = [each for each in written if isinstance(each, str)] if isinstance(written, list) else []
    match field.kind:
        case Kind.BOOLEAN:
            return BOOLEANS.get(text.strip().lower(), field.name in ON_BY_DEFAULT)
        case Kind.SWITCH if text.strip().lower() in BOOLEANS:
            return str(BOOLEANS[text.strip().lower()]).lower()
        case Kind.NAMES:
            return "\n".join(items) or text
        case Kind.VERDICTS:
            return [each.strip().lower() for each in items]
        case Kind.GLOBS if written == []:
            return NO_PATHS
        case Kind.PATHS | Kind.GLOBS:
            return "\n".join(items)
        case Kind.CHOICE | Kind.VERDICT:
            return canonical(text, dict(options)) or text
    return text


def _names_field(field: Field, options: Choices, values: dict[str, Any]) -> forms.Field:
    """A box for each name. One in the draft keeps its spelling, and its box if it is wrong."""
    written = values[field.name] = [each.strip() for each in values[field.name].splitlines()]
    spellings = {name.lower(): name for name in written}
    choices = {spellings.get(name.lower(), name): label for name, label in options}
    choices |= {name: f"{name} (not found)" for name in written if name not in choices}
    return forms.MultipleChoiceField(
        label=_label(field),
        help_text=field.help if choices else "This project has none yet.",
        required=False,
        choices=list(choices.items()),
        validators=[MaxLengthValidator(field.limit, f"Choose at most {field.limit}.")],
        widget=forms.CheckboxSelectMultiple,
    )


def _label(field: Field) -> str:
    return LABELS.get(field.name, field.name.replace("_", " ").capitalize())


def _form_field(field: Field, options: Choices, value: Any) -> forms.Field:
    common: dict[str, Any] = {"label": _label(field), "help_text": field.help, "required": False}
    # What the draft says stays on offer even where it is wrong, so that it can be seen and fixed.
    written = value if isinstance(value, list) else [value]
    choices = [*options, *((each, each or "None") for each in written if each not in dict(options))]
    match field.kind:
        case Kind.BOOLEAN:
            return forms.BooleanField(**common)
        case Kind.VERDICTS:
            widget = forms.CheckboxSelectMultiple
            return forms.MultipleChoiceField(choices=choices, widget=widget, **common)
        case Kind.PATHS | Kind.NAMES | Kind.GLOBS:
            lines = LinesField(rows=2, max_items=field.limit, **common)
            lines.widget.attrs["placeholder"] = "One on each line"
            return lines
        case Kind.SWITCH:
            return SwitchField(**common)
        case Kind.INTEGER if field.bounds:
            least, most = field.bounds
            number = forms.NumberInput({"data-keep": True})
            return forms.IntegerField(min_value=least, max_value=most, widget=number, **common)
    if options:
        return forms.ChoiceField(choices=choices, **common)
    is_live = field.name not in (*NOT_WHILE_TYPING, "name")  # A first name also sets the id.
    attrs: dict[str, Any] = {"data-live": is_live, "data-keep": True, "autocomplete": "off"}
    if field.kind is Kind.TEXT:
        area = forms.Textarea({**attrs, "rows": 2})
        return forms.CharField(max_length=field.limit, widget=area, **common)
    if field.name in NOT_WHILE_TYPING:
        attrs |= CODE
    return forms.CharField(max_length=field.limit, widget=forms.TextInput(attrs), **common)


class RenameForm(forms.Form):
    label = forms.CharField(
        required=False, max_length=200, widget=forms.TextInput({"autofocus": True})
    )
    id = forms.CharField(
        max_length=200,
        widget=forms.TextInput(CODE),
        help_text="The start, edges and references follow a new id.",
    )
