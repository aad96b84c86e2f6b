from typing import Any

from django import forms
from django.conf import settings
from django.http import QueryDict

from projects.models import MAX_NAME_LENGTH, Project
from projects.people.accounts.models import User
from projects.repository import origins
from projects.repository.forge.forms import RepositoryField, RepositoryInput, TokenField
from projects.web.editing import EditForm
from projects.web.fields import VERBATIM

LOCATION_FIELDS: dict[str, str] = {
    Project.Origin.LOCAL: "working_directory",
    Project.Origin.CLONED: "source_repository",
    origins.GITHUB: "repository",
    origins.GITEA: "repository",
}


class NewProjectForm(forms.Form):
    origin = forms.ChoiceField(
        label="Start from", widget=forms.RadioSelect(attrs={"class": "choice-cards"})
    )
    working_directory = forms.CharField(
        label="Folder",
        required=False,
        max_length=2000,
        widget=forms.TextInput(attrs={"placeholder": "~/code/my-app", **VERBATIM}),
        help_text="A git repository, or one folder of it. Agents work in their own copy. "
        "Only a change that you approve reaches yours.",
    )
    source_repository = forms.CharField(
        label="Git URL",
        required=False,
        max_length=2000,
        widget=RepositoryInput(
            attrs={"placeholder": "https://github.com/owner/name.git", **VERBATIM}
        ),
        help_text="A token in the URL is used for this clone and then forgotten. "
        "Only a site admin can use SSH and the server's own credentials.",
    )
    repository = RepositoryField(required=False)
    token = TokenField()
    folder = forms.CharField(
        label="Folder in the repository",
        required=False,
        max_length=1000,
        widget=forms.TextInput(attrs={"placeholder": "services/api", **VERBATIM}),
        help_text="Commands and agents start there. Leave it empty for the whole repository.",
    )
    name = forms.CharField(
        required=False,
        max_length=MAX_NAME_LENGTH,
        help_text="Leave it empty to use the name of the repository or folder.",
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.has_app = self.fields["token"].explain_to(user)  # type: ignore[attr-defined]
        choices: list[tuple[str, str]] = [
            (Project.Origin.CLONED, "A git URL"),
            (origins.GITHUB, "GitHub"),
            (origins.GITEA, "Gitea or Forgejo"),
            (Project.Origin.BLANK, "A blank repository"),
        ]
        if not origins.may_use_local_paths(user):
            del self.fields["working_directory"]
        else:
            choices.insert(0, (Project.Origin.LOCAL, "A folder on this server"))
            if not user.is_superuser:
                roots = " or ".join(map(str, settings.AGENTWEAVER_REPOSITORY_ROOTS))
                self.fields["working_directory"].help_text = f"A git repository under {roots}."
        self.fields["origin"].choices = choices  # type: ignore[attr-defined]
        self.fields["origin"].initial = choices[0][0]

    @property
    def location_field(self) -> str | None:
        return LOCATION_FIELDS.get(self.cleaned_data.get("origin", ""))

    def clean(self) -> dict[str, Any]:
        """Keep the chosen origin's input, and drop what was typed for another."""
        origin = self.cleaned_data.get("origin")
        for field in dict.fromkeys(LOCATION_FIELDS.values()):
            if field != self.location_field:
                self.cleaned_data.pop(field, None)
            elif self.cleaned_data.get(field) == "":
                self.add_error(field, "This field is required.")
        if origin not in (Project.Origin.CLONED, *origins.FORGES):
            self.cleaned_data.pop("folder", None)
        if origin not in origins.FORGES:
            self.cleaned_data.pop("token", None)
        elif self.cleaned_data.get("token") == "" and not (
            self.has_app and origin == origins.GITHUB
        ):
            self.add_error("token", "Give a token. A public repository can be cloned by its URL.")
        if "repository" in self.cleaned_data:
            self.cleaned_data["source_repository"] = self.cleaned_data.pop("repository")
        return self.cleaned_data


class GeneralSettingsForm(EditForm):
    name = forms.CharField(max_length=MAX_NAME_LENGTH)
    default_branch = forms.CharField(
        label="Branch", widget=forms.Select, help_text="New runs start from it and land on it."
    )

    def __init__(self, project: Project, branches: list[str], data: QueryDict | None) -> None:
        initial = {"name": project.name, "default_branch": project.default_branch}
        super().__init__(data, initial=initial)
        names = sorted({project.default_branch, *branches})
        self.fields["default_branch"].widget.choices = [(name, name) for name in names]
