"""The trigger editors. A form holds a whole trigger, and is drawn again when a picker changes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict

from projects.refusals import refusals_on
from projects.web.fields import CODE, LinesField
from workflows.language import EventTrigger, Predicate, Schedule, Trigger
from workflows.language.dumping import trigger_data
from workflows.language.trigger_grammar import (
    EVENT_FIELDS,
    REVIEW_STATES,
    SCHEDULE_FIELDS,
    WEEKDAYS,
)
from workflows.triggers.actions import checked_trigger
from workflows.triggers.events import KINDS, split_name
from workflows.triggers.rows import TESTS, as_row, offered_for
from workflows.triggers.text import CRON, NEEDS
from workflows.triggers.wording import OVERLAP_CHOICES, OVERLAP_LABEL, condition_in_words

MAX_ROWS = EVENT_FIELDS["if"].limit or 0
NAMED, KEPT = "named", "kept-"

Choices = list[tuple[str, str]]


class TriggerForm(forms.Form):
    """``values`` decide which fields there are. They are judged only if ``is_final``."""

    trigger: Trigger

    overlap = forms.ChoiceField(label=OVERLAP_LABEL, choices=OVERLAP_CHOICES, required=False)

    def __init__(self, values: Mapping[str, Any], *, is_final: bool) -> None:
        super().__init__(
            dict(values) if is_final else None, initial=dict(values), auto_id="trigger-%s"
        )

    def trigger_data(self) -> dict[str, Any]:
        raise NotImplementedError

    def clean(self) -> None:
        if not self.errors:
            with refusals_on(self):
                self.trigger = checked_trigger(self.trigger_data())


class ScheduleForm(TriggerForm):
    interval = forms.ChoiceField(label="Repeat", choices=[(n, n.capitalize()) for n in NEEDS])
    day_of_week = forms.ChoiceField(choices=[(day, day.capitalize()) for day in WEEKDAYS])
    day_of_month = forms.CharField(widget=forms.TextInput(CODE))
    time_of_day = forms.CharField(widget=forms.TextInput(CODE))
    cron = forms.CharField(label="Cron expression", widget=forms.TextInput(CODE))
    timezone = forms.CharField(label="Time zone", required=False, widget=forms.TextInput(CODE))

    field_order = list(SCHEDULE_FIELDS)

    def __init__(
        self, current: Schedule | None, posted: QueryDict | None = None, *, is_final: bool = False
    ) -> None:
        values = trigger_data(current) if current else {}
        values["interval"] = (current.interval or CRON) if current else "daily"
        values["overlap"] = (current or Schedule).overlap
        values |= posted.dict() if posted else {}
        needs = NEEDS.get(values["interval"], {})
        super().__init__(needs | values, is_final=is_final)
        for name in self.fields.keys() - {"interval", "timezone", "overlap", *needs}:
            del self.fields[name]
        for name in self.fields.keys() - {"interval", "day_of_week"}:
            self.fields[name].help_text = SCHEDULE_FIELDS[name].help

    def trigger_data(self) -> dict[str, Any]:
        given = {name: value for name, value in self.cleaned_data.items() if value}
        if given["interval"] == CRON:
            del given["interval"]
        return {"type": Schedule.type, **given}


@dataclass(frozen=True)
class Row:
    test: forms.BoundField
    values: forms.BoundField | None
    kept: str
    """A nested condition in words. The editor can keep or remove it."""


class EventForm(TriggerForm):
    event = forms.ChoiceField(
        choices=[
            *((name, kind.label) for name, kind in KINDS.items()),
            (NAMED, "An event of your own"),
        ]
    )

    def __init__(
        self,
        current: EventTrigger | None,
        posted: QueryDict | None = None,
        *,
        is_final: bool = False,
    ) -> None:
        self.current = current or EventTrigger("github.issues.opened")
        values = _posted_values(posted) if posted else _values_of(self.current)
        super().__init__({"overlap": self.current.overlap} | values, is_final=is_final)
        self.fields["overlap"].help_text = EVENT_FIELDS["overlap"].help
        self.kind = values.get("event", "")
        self._add_name_field()
        self.has_tests = bool(offered_for(self.kind))
        self.rows = [
            self._add_row(index, key)
            for index in range(MAX_ROWS)
            if (key := values.get(f"test-{index}"))
        ]
        used = [index for index in range(MAX_ROWS) if values.get(f"test-{index}")]
        if self.has_tests and (free := max(used, default=-1) + 1) < MAX_ROWS:
            self.rows.append(self._add_row(free, ""))

    @property
    def pickers(self) -> list[forms.BoundField]:
        return [self[name] for name in ("event", "action", "event_name") if name in self.fields]

    def trigger_data(self) -> dict[str, Any]:
        data = self.cleaned_data
        name = data.get("event_name") or f"github.{self.kind}.{data.get('action', '')}".rstrip(".")
        conditions = [
            self._kept(key) or TESTS[key].condition(data[row.values.name] if row.values else [])
            for row in self.rows
            if (key := data[row.test.name])
        ]
        overlap = data["overlap"] or EventTrigger.overlap
        return trigger_data(EventTrigger(name, tuple(conditions), overlap))

    def _add_name_field(self) -> None:
        if self.kind not in KINDS:
            self.fields["event_name"] = forms.CharField(
                widget=forms.TextInput({**CODE, "placeholder": "alert.fired"}),
                help_text="The name that a script posts to the project's workflow-events.",
            )
        elif actions := KINDS[self.kind].actions.split():
            kind, action = split_name(self.current.event_name)
            if kind == self.kind and action not in ("", *actions):
                actions.append(action)
            choices = [("", "Any action"), *_titled(actions)]
            self.fields["action"] = forms.ChoiceField(choices=choices, required=False)

    def _add_row(self, index: int, key: str) -> Row:
        offered, kept = offered_for(self.kind), self._kept(key)
        choices = [("", "Remove this condition" if key else "Add a condition…")]
        choices += [(name, test.label) for name, test in offered.items()]
        if kept:
            choices.append((key, "Keep as written"))
        elif key in TESTS and key not in offered:  # It stays in sight, and the loader says why not.
            choices.append((key, f"{TESTS[key].label} (not for this event)"))
        test, values = f"test-{index}", f"{'states' if key == 'review_state' else 'values'}-{index}"
        self.fields[test] = forms.ChoiceField(
            label="And" if index else "Only if", choices=choices, required=False
        )
        if key in TESTS:
            self.fields[values] = _values_field(key)
        shown = self[values] if key in TESTS else None
        return Row(self[test], shown, condition_in_words(kept) if kept else "")

    def _kept(self, key: str) -> Predicate | None:
        conditions = enumerate(self.current.conditions)
        return next((each for index, each in conditions if key == f"{KEPT}{index}"), None)


def _values_field(key: str) -> forms.Field:
    if key == "review_state":
        widget = forms.CheckboxSelectMultiple
        return forms.MultipleChoiceField(
            label="Any of", choices=_titled(list(REVIEW_STATES)), widget=widget
        )
    how_many = "None" if TESTS[key].is_negative else "Any"
    field = LinesField(label=f"{how_many} of, one on each line", rows=2, required=True)
    field.widget.attrs["placeholder"] = TESTS[key].example
    return field


def _values_of(trigger: EventTrigger) -> dict[str, Any]:
    kind, action = split_name(trigger.event_name)
    values: dict[str, Any] = {"event": kind, "action": action}
    if kind not in KINDS or (action and not KINDS[kind].actions):
        values = {"event": NAMED, "event_name": trigger.event_name}
    for index, condition in enumerate(trigger.conditions):
        key, items = as_row(condition) or (f"{KEPT}{index}", [])
        values |= {f"test-{index}": key, f"values-{index}": "\n".join(items)}
        values[f"states-{index}"] = items
    return values


def _posted_values(posted: QueryDict) -> dict[str, Any]:
    return {k: items if k.startswith("states-") else items[-1] for k, items in posted.lists()}


def _titled(words: list[str]) -> Choices:
    return [(word, word.replace("_", " ").capitalize()) for word in words]
