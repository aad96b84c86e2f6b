from django import forms

from projects.forms import VERBATIM


class DuplicateForm(forms.Form):
    name = forms.CharField(required=False, max_length=200)
    id = forms.CharField(
        required=False,
        widget=forms.TextInput(attrs={"class": "mono", **VERBATIM}),
        help_text="Also the name of its file. Leave either empty to have one made up.",
    )
