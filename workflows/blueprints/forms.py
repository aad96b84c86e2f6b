"""The forms only turn input into a definition. ``checking`` judges it."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import count
from typing import Any

from django import forms
from django.http import QueryDict

from projects.forms import NewProjectForm
from projects.people.accounts.models import User
from projects.settings.forms import ReviewFields, SandboxFields
from projects.settings.parsing import validate
from projects.squads.catalog import castable_roles
from projects.squads.models import MAX_MEMBERS, Tier
from projects.web.editing import EditMixin
from projects.web.fields import CODE, LongTextField
from workflows.blueprints import checking
from workflows.blueprints.catalog import Blueprint, list_blueprints
from workflows.blueprints.definition import Definition, Seat
from workflows.library.entries import Entry, built_in_workflows


class NameForm(forms.Form):
    name = forms.CharField(max_length=checking.MAX_NAME_LENGTH)
    description = LongTextField(rows=2, required=False)

    def clean_name(self) -> str:
        return " ".join(self.cleaned_data["name"].split())

    def clean_description(self) -> str:
        return str(self.cleaned_data["description"]).strip()


class OutlineForm(EditMixin, NameForm):
    roles = forms.MultipleChoiceField(
        label="From the catalog",
        required=False,
        widget=forms.CheckboxSelectMultiple(attrs={"class": "columns"}),
        choices=lambda: [(role.id, role.title) for role in castable_roles().values()],
    )
    workflows = forms.MultipleChoiceField(
        label="Built in",
        required=False,
        widget=forms.CheckboxSelectMultiple(attrs={"class": "columns"}),
        choices=lambda: [(e.id, e.valid_workflow().name) for e in built_in_workflows()],
    )
    default_workflow = forms.CharField(
        widget=forms.Select, help_text="A workflow that you add below is offered here once saved."
    )
    # Boxes say neither order nor number, and the first role takes the steps that name none.
    roster_order = forms.CharField(required=False, widget=forms.HiddenInput)
    workflow_order = forms.CharField(required=False, widget=forms.HiddenInput)


class BespokeRoleForm(forms.Form):
    id = forms.CharField(widget=forms.TextInput(attrs=CODE))
    title = forms.CharField()
    tier = forms.ChoiceField(label="Model tier", choices=Tier, initial=Tier.STANDARD.value)
    summary = forms.CharField(required=False)
    charter = LongTextField(rows=6)


class OwnWorkflowForm(forms.Form):
    yaml = LongTextField(label="YAML", rows=14, attrs=CODE)


_ROWS: dict[str, Any] = {"can_delete": True, "can_delete_extra": False, "absolute_max": 100}
BespokeRoleFormSet = forms.formset_factory(BespokeRoleForm, max_num=MAX_MEMBERS, **_ROWS)
OwnWorkflowFormSet = forms.formset_factory(OwnWorkflowForm, max_num=checking.MAX_WORKFLOWS, **_ROWS)


class BlueprintForms:
    """The five forms of the edit page, as one."""

    def __init__(self, base: Definition, latest: Definition, data: QueryDict | None) -> None:
        own = [entry.id for entry in base.own_workflows]
        initial = {
            "name": base.name,
            "description": base.description,
            "roles": [seat.id for seat in base.roster if not seat.is_bespoke],
            "workflows": [each for each in base.workflow_ids if each not in own],
            "default_workflow": base.workflow_ids[0],
            "roster_order": " ".join(_places(base.roster)),
            "workflow_order": " ".join(base.workflow_ids),
        }
        self.outline = OutlineForm(data, initial=initial, stored=_parts_of(latest))
        offered = dict.fromkeys([*own, *(entry.id for entry in built_in_workflows())])
        self.outline.fields["default_workflow"].widget.choices = [(each, each) for each in offered]
        # A posted page may be older, and its blank row must not be taken for a row added since.
        seats = [asdict(seat) for seat in base.roster if seat.is_bespoke]
        self.bespoke_roles = BespokeRoleFormSet(
            data, initial=None if data else seats, prefix="role"
        )
        texts = [{"yaml": text} for text in base.workflow_texts]
        self.own_workflows = OwnWorkflowFormSet(
            data, initial=None if data else texts, prefix="workflow"
        )
        gates = dict.fromkeys(base.review_gates, True)
        self.review = ReviewFields(data, initial=gates, editable=True)
        self.sandbox = SandboxFields(data, initial=asdict(base.sandbox), editable=True)

    def is_valid(self) -> bool:
        singles = (self.outline, self.review, self.sandbox)
        return all(form.is_valid() for form in singles) and all(
            rows.is_valid() for rows in (self.bespoke_roles, self.own_workflows)
        )

    def definition(self) -> Definition:
        outline = self.outline.cleaned_data
        texts = [
            row.cleaned_data["yaml"] for row in self.own_workflows if _is_kept(row.cleaned_data)
        ]
        ids = [*outline["workflows"], *(Entry.from_text(text, "new").id for text in texts)]
        earlier = [each for each in outline["workflow_order"].split() if each in ids]
        return Definition(
            name=outline["name"],
            description=outline["description"],
            roster=self._roster(),
            workflow_ids=tuple(dict.fromkeys([outline["default_workflow"], *earlier, *ids])),
            workflow_texts=tuple(texts),
            review_gates=tuple(gate for gate, is_on in self.review.cleaned_data.items() if is_on),
            sandbox=validate({"sandbox": self.sandbox.cleaned_data}).sandbox,
        )

    def _roster(self) -> tuple[Seat, ...]:
        """The seats that were there keep their order and number. New ones follow."""
        outline = self.outline.cleaned_data
        order = outline["roster_order"].split()
        seats = {
            f"#{index}": Seat(
                row["id"].lower(), row["title"], row["summary"], row["charter"], row["tier"]
            )
            for index, row in enumerate(form.cleaned_data for form in self.bespoke_roles)
            if _is_kept(row)
        } | {role_id: Seat(role_id) for role_id in outline["roles"]}
        places = [*order, *(place for place in seats if place not in order)]
        return tuple(seats[place] for place in places if place in seats)


def _places(roster: Iterable[Seat]) -> list[str]:
    """A bespoke seat goes by its row on the page, since its id may be shared, or edited."""
    rows = count()
    return [f"#{next(rows)}" if seat.is_bespoke else seat.id for seat in roster]


def _parts_of(definition: Definition) -> dict[str, object]:
    """A save replaces the whole blueprint."""
    bespoke = [seat for seat in definition.roster if seat.is_bespoke]
    return {
        "name": definition.name,
        "description": definition.description,
        "Roster": [seat.id for seat in definition.roster],
        "Bespoke roles": [asdict(seat) for seat in bespoke],
        "Workflows": definition.workflow_ids,
        "Workflows of its own": definition.workflow_texts,
        "Review policy": definition.review_gates,
        "Sandbox policy": asdict(definition.sandbox),
    }


def _is_kept(row: dict[str, Any]) -> bool:
    return bool(row) and not row.get("DELETE")


class ImportForm(forms.Form):
    file = forms.FileField(
        label="Blueprint file",
        widget=forms.FileInput(attrs={"accept": ".json,application/json"}),
        help_text="JSON, as Export writes it. Importing changes no project.",
    )


class GenerateForm(forms.Form):
    description = LongTextField(
        label="What will the team work on?",
        rows=5,
        help_text="The model picks roles and workflows. You review the draft before it is saved.",
    )


class AcceptanceField(forms.MultipleChoiceField):
    """A box for each way in which a blueprint loosens the policies. The action asks for all."""

    def __init__(self, changes: dict[str, str] | None = None) -> None:
        label = "Accept the looser policies"
        super().__init__(label=label, required=False, widget=forms.CheckboxSelectMultiple)
        self.offer(changes or {})

    def offer(self, changes: dict[str, str]) -> None:
        self.choices = list(changes.items())

    def valid_value(self, value: str) -> bool:
        return True


class ApplyForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, version: int, changes: dict[str, str], data: QueryDict | None) -> None:
        super().__init__(data, initial={"version": version})
        self.fields["accepted"] = AcceptanceField(changes)


class NewProjectFromBlueprintForm(NewProjectForm):
    blueprint = forms.ChoiceField(required=False, initial="")

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.blueprints: dict[str, Blueprint] = {each.id: each for each in list_blueprints(user)}
        self.fields["blueprint"].choices = [(each, each) for each in self.blueprints]  # type: ignore[attr-defined]
        self.fields["accepted"] = self.acceptance = AcceptanceField()

    def clean_blueprint(self) -> Blueprint | None:
        return self.blueprints.get(self.cleaned_data["blueprint"])
