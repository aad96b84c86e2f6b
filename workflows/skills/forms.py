from django import forms

from projects.base.yaml import dump, retyped
from projects.web.editing import EditForm
from projects.web.fields import CODE
from workflows.skills.document import MAX_BYTES, MAX_DESCRIPTION, Skill


class NewSkillForm(forms.Form):
    name = forms.CharField(
        max_length=64,
        widget=forms.TextInput({**CODE, "placeholder": "database-migrations"}),
        help_text="Lower-case letters, digits and hyphens. Workflows ask for it by this name.",
    )
    description = forms.CharField(
        max_length=MAX_DESCRIPTION, help_text="What it does, and when to use it."
    )
    tags = forms.CharField(
        required=False,
        max_length=500,
        help_text="With spaces between them. A workflow can ask for every skill with a tag.",
    )
    allowed_tools = forms.CharField(
        required=False,
        max_length=2000,
        widget=forms.TextInput({**CODE, "placeholder": "Read Grep Edit Bash(git:*)"}),
        help_text="The agent keeps only these. Leave it empty to take no tool away.",
    )
    instructions = forms.CharField(
        max_length=MAX_BYTES, widget=forms.Textarea({"rows": 14}), help_text="In Markdown."
    )

    def as_file(self) -> str:
        given = self.cleaned_data
        front = {
            "name": given["name"],
            "description": given["description"],
            "allowed-tools": given["allowed_tools"],
            "metadata": given["tags"] and {"tags": given["tags"]},
        }
        head = dump({key: value for key, value in front.items() if value})
        return "---\n{}---\n\n{}\n".format(head, given["instructions"].replace("\r\n", "\n"))


class SkillFileForm(EditForm):
    text = forms.CharField(
        label="SKILL.md", strip=False, widget=forms.Textarea({**CODE, "rows": 26})
    )

    def as_file(self, skill: Skill) -> str:
        """A browser sends CRLF, whatever the file had."""
        return retyped(skill.text, self.cleaned_data["text"])
