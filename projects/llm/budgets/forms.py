"""The forms only turn text into values. The actions hold the limits."""

from django import forms

from projects.web.editing import EditForm

_NO_LIMIT = {"placeholder": "No limit"}


class RaiseForm(forms.Form):
    tokens = forms.IntegerField(required=False)
    usd = forms.DecimalField(required=False, decimal_places=6)


class SiteBudgetForm(EditForm):
    tokens_per_day = forms.IntegerField(
        required=False,
        widget=forms.NumberInput(_NO_LIMIT),
        help_text="Only a limit in tokens covers models whose price is unknown.",
    )
    usd_per_day = forms.DecimalField(
        label="US dollars per day", required=False, widget=forms.NumberInput(_NO_LIMIT)
    )
    tokens_per_month = forms.IntegerField(required=False, widget=forms.NumberInput(_NO_LIMIT))
    usd_per_month = forms.DecimalField(
        label="US dollars per month", required=False, widget=forms.NumberInput(_NO_LIMIT)
    )
