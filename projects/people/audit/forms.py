import json
from typing import Any

from django import forms
from django.db.models import Q

from projects.people.audit.models import AuditQuerySet, label_of

DATE = forms.DateInput(attrs={"type": "date"})


class FilterForm(forms.Form):
    """Its choices come from the entries that the reader may see, and so reveal no others."""

    q = forms.CharField(label="Search", required=False, max_length=200)
    since = forms.DateField(label="From", required=False, widget=DATE)
    until = forms.DateField(label="To", required=False, widget=DATE)

    def __init__(self, entries: AuditQuerySet, data: Any) -> None:
        super().__init__(data)
        self.entries = entries
        actors, actions = self._values("actor_name"), self._values("action")
        self.fields["actor"] = forms.ChoiceField(
            label="Who", required=False, choices=[("", "Anyone"), *((a, a) for a in actors)]
        )
        self.fields["action"] = forms.ChoiceField(
            label="What",
            required=False,
            choices=[("", "Anything"), *((a, label_of(a)) for a in actions)],
        )
        self.order_fields(["q", "actor", "action"])

    def matches(self) -> AuditQuerySet:
        if not self.is_valid():
            return self.entries.none()
        given = self.cleaned_data
        lookups = {
            "actor_name": given["actor"],
            "action": given["action"],
            "created_at__date__gte": given["since"],
            "created_at__date__lte": given["until"],
        }
        found = self.entries.filter(**{name: value for name, value in lookups.items() if value})
        for word in given["q"].split():
            found = found.filter(
                Q(target__icontains=word)
                | Q(project_name__icontains=word)
                | Q(actor_name__icontains=word)
                | Q(action__icontains=word)
                | Q(details__icontains=word)
                | Q(details__icontains=json.dumps(word)[1:-1])  # SQLite keeps JSON's escapes.
            )
        return found

    def _values(self, field: str) -> list[str]:
        values = self.entries.order_by(field).values_list(field, flat=True).distinct()
        return [value for value in values if value]
