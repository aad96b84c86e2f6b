from dataclasses import asdict
from functools import partial
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import slugify

from projects.llm.providers.selection import MAX_NAME_LENGTH as MAX_MODEL_LENGTH
from projects.squads import catalog
from projects.squads.definitions import RoleDefinition
from projects.squads.files.roster_table import own_id
from projects.squads.models import MAX_MEMBERS, Member, Proposal, Tier
from projects.squads.seating import Seat
from projects.squads.suggesting import MAX_SUGGESTED
from projects.web.editing import EditForm
from projects.web.fields import LongTextField

CharterField = partial(LongTextField, attrs={"class": "mono"})


def role_choices() -> list[tuple[str, str]]:
    return [(role.id, role.title) for role in catalog.castable_roles().values()]


def universe_choices() -> list[tuple[str, str]]:
    return [
        (each.id, f"{each.title} ({', '.join(each.names[:2])}…)")
        for each in catalog.universes().values()
    ]


def model_field(label: str, help_text: str = "") -> forms.CharField:
    return forms.CharField(
        label=label,
        help_text=help_text,
        required=False,
        max_length=MAX_MODEL_LENGTH,
        widget=forms.TextInput({"placeholder": "provider:name", "spellcheck": "false"}),
    )


class NewMemberForm(forms.Form):
    role = forms.ChoiceField(
        choices=lambda: [*role_choices(), ("", "A role of your own…")], required=False
    )
    title = forms.CharField(
        required=False, help_text="Workflows ask for “Data Engineer” as data-engineer."
    )
    charter = CharterField(
        rows=8, required=False, help_text="What they do, and what they must not."
    )
    name = forms.CharField(
        required=False, help_text="Leave it empty to draw the next name from the team's universe."
    )

    def definition(self) -> RoleDefinition:
        given = self.cleaned_data
        if given["role"]:
            return RoleDefinition.from_catalog(given["role"])
        return RoleDefinition(slugify(given["title"]), given["title"], charter=given["charter"])


class MemberModelForm(EditForm):
    tier = forms.ChoiceField(choices=Tier.choices, label="Model tier")
    model = model_field("Own model")

    def __init__(self, member: Member, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"tier": member.tier, "model": member.model})


class RoleForm(EditForm):
    role = forms.ChoiceField(
        choices=role_choices,
        label="New role",
        help_text="It brings its own charter and tier. The present charter stays in the history.",
    )

    def __init__(self, member: Member, data: QueryDict | None = None) -> None:
        replaced = {"role": member.role_id, "Charter": member.charter, "Tier": member.tier}
        super().__init__(data, initial={"role": member.role_id}, stored=replaced)


class CharterForm(EditForm):
    charter = CharterField(
        rows=22, help_text="Markdown. It opens the prompt of each step they take."
    )

    def __init__(self, member: Member, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"charter": member.charter})


class ModelsForm(EditForm):
    fast = model_field("Fast")
    standard = model_field("Standard")
    deep = model_field("Deep")
    pin = model_field(
        "One model for everyone",
        "It replaces the tiers, members' own models and the models that workflows name.",
    )


class CastingForm(forms.Form):
    mode = forms.ChoiceField(choices=Proposal.Mode.choices)
    template_id = forms.CharField(required=False)
    role_ids = forms.MultipleChoiceField(
        label="Roles", choices=role_choices, required=False, widget=forms.CheckboxSelectMultiple
    )
    goal = forms.CharField(
        label="What is the project trying to achieve?",
        required=False,
        widget=forms.Textarea({"rows": 4}),
    )
    team_size = forms.IntegerField(
        required=False,
        widget=forms.NumberInput({"placeholder": f"Any, up to {MAX_SUGGESTED}"}),
    )
    universe = forms.ChoiceField(label="Names from", choices=universe_choices, required=False)


class AmendmentForm(EditForm):
    another = forms.ChoiceField(
        label="Add a role", choices=lambda: [("", "None"), *role_choices()], required=False
    )
    universe = forms.ChoiceField(label="Names from", choices=universe_choices)


class SeatForm(forms.Form):
    name = forms.CharField(required=False)
    title = forms.CharField(label="Role title")
    tier = forms.ChoiceField(choices=Tier.choices)
    charter = CharterField(rows=12)
    id = forms.CharField(label="Takes the steps of", widget=forms.Select)
    summary = forms.CharField(required=False, widget=forms.HiddenInput)
    remove = forms.BooleanField(label="Leave out", required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices, own = dict(role_choices()), self["id"].value() or ""
        if own in choices:
            own = own_id(self["title"].value() or "")
        self.fields["id"].widget.choices = ({own: "A role of their own"} | choices).items()

    @staticmethod
    def initial_for(seat: Seat) -> dict[str, Any]:
        return {"name": seat.name, **asdict(seat.role)}

    def seat(self) -> Seat:
        role = {
            key: self.cleaned_data[key] for key in ("id", "title", "summary", "charter", "tier")
        }
        if "id" in self.changed_data:  # The summary was of the other role.
            known = catalog.castable_roles().get(role["id"])
            role["summary"] = known.summary if known else ""
        return Seat(RoleDefinition(**role), self.cleaned_data["name"])


SeatFormSet = forms.formset_factory(
    SeatForm, extra=0, max_num=MAX_MEMBERS, absolute_max=MAX_MEMBERS, validate_max=True
)
