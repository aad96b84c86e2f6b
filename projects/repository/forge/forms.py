from typing import Any

from django import forms

from projects.people.accounts.models import User
from projects.repository.forge.models import MAX_ROUNDS, Connection, Server
from projects.repository.origins import without_credentials
from projects.web.editing import EditForm
from projects.web.fields import CODE, VERBATIM, SecretInput, SecretTextarea

NEEDS = "Contents and Pull requests (write) and Issues (read)"
NEEDS_ANYWHERE = (
    f"On GitHub it needs {NEEDS}, and for CI's results Actions and Commit statuses (read). "
    "On Gitea it needs write:repository, write:issue and read:user."
)


class RepositoryInput(forms.TextInput):
    def format_value(self, value: Any) -> str:
        """A form that comes back with an error must not repeat a token."""
        return without_credentials((value or "").strip())


class RepositoryField(forms.CharField):
    def __init__(self, *, required: bool = True) -> None:
        widget = RepositoryInput({"placeholder": "owner/name, or its address", **VERBATIM})
        help_text = "On Gitea or Forgejo, its web address: https://git.example.com/owner/name."
        super().__init__(required=required, max_length=2000, widget=widget, help_text=help_text)


class TokenField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(label="Access token", required=False, max_length=4000, widget=SecretInput)

    def explain_to(self, user: User) -> bool:
        """Write the help text. Returns whether this person can do without a token."""
        has_app = Server.current().lends_app_to(user)
        optional = "Leave it empty to use the site's GitHub App. " if has_app else ""
        self.help_text = f"{optional}{NEEDS_ANYWHERE} It is stored encrypted and never shown again."
        return has_app


class ConnectForm(EditForm):
    forge = forms.ChoiceField(
        required=False,
        choices=[(Connection.Kind.GITHUB, "GitHub"), (Connection.Kind.GITEA, "Gitea or Forgejo")],
        widget=forms.RadioSelect({"class": "choice-cards"}),
    )
    repository = RepositoryField()
    token = TokenField()

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        token = self.fields["token"]
        token.required = not token.explain_to(user)  # type: ignore[attr-defined]


class NamedTokenForm(forms.Form):
    name = forms.CharField(max_length=64, widget=forms.TextInput(CODE))
    token = TokenField()

    def __init__(self, data: Any = None) -> None:
        super().__init__(data, auto_id="credential-%s")
        self.fields["token"].required = True
        self.fields[
            "token"
        ].help_text = "It needs what the connection's does. It is never shown again."


class DeliveryForm(EditForm):
    delivery = forms.ChoiceField(
        label="When a change is approved",
        choices=Connection.Delivery,
        widget=forms.RadioSelect({"class": "choice-cards"}),
        help_text="For a pull request, runs start from the branch on the forge and no local branch "
        "moves. Runs under way keep the way that they started with.",
    )
    push_unreviewed = forms.BooleanField(
        label="Push without a review here",
        required=False,
        help_text="The review is left to the forge, unless a workflow draws one. A push can start "
        "the repository's CI on code that nobody has read.",
    )
    max_rounds = forms.IntegerField(
        label="Follow-ups in a row",
        required=False,
        min_value=0,
        max_value=MAX_ROUNDS,
        help_text="A request for changes, a comment to @agentweaver, failed CI or a conflict "
        "starts a follow-up on the run's budget. 0 switches that off.",
    )


class ServerForm(EditForm):
    api_base = forms.CharField(
        label="API address",
        required=False,
        max_length=500,
        widget=forms.TextInput(VERBATIM),
        help_text="For Enterprise Server, https://HOST/api/v3. After a change, each project must "
        "be connected again.",
    )
    app_id = forms.CharField(
        label="App ID",
        required=False,
        max_length=100,
        widget=forms.TextInput(VERBATIM),
        help_text=f"The App needs {NEEDS}, and for CI's results Actions, Checks and Commit "
        "statuses (read). Clear the ID to remove the App.",
    )
    private_key = forms.CharField(
        required=False,
        max_length=20_000,
        widget=SecretTextarea(rows=4),
        help_text="The text of the App's .pem file. It is stored encrypted and never shown again.",
    )

    def __init__(self, server: Server, data: Any = None) -> None:
        super().__init__(data, initial={"api_base": server.api_base, "app_id": server.app_id})
        if server.has_app:
            self.fields["private_key"].help_text = "A key is stored. Leave this empty to keep it."
