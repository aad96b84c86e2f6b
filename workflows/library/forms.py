from django import forms

from projects.web.fields import CODE


class DuplicateForm(forms.Form):
    name = forms.CharField(required=False, max_length=200)
    id = forms.CharField(
        required=False,
        widget=forms.TextInput(attrs=CODE),
        help_text="Also the name of its file. Leave either empty to have one made up.",
    )


class ImportForm(forms.Form):
    file = forms.FileField(
        widget=forms.FileInput({"accept": ".json,.yaml,.yml"}),
        help_text="A workflow in YAML. JSON is converted: a Warden flow, or nodes and edges.",
    )
    id = forms.CharField(
        required=False,
        widget=forms.TextInput(attrs=CODE),
        help_text="Leave it empty to take the one in the file.",
    )
