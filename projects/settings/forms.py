"""The forms only turn text into values. The schema holds the limits, and the actions apply it."""

from typing import Any

from django import forms

from projects.settings.models import Gate
from projects.web.editing import EditMixin
from projects.web.fields import LinesField


class SettingsForm(forms.Form):
    def __init__(self, *args: Any, editable: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        self.editable = editable
        for name, field in self.fields.items():
            field.disabled = not editable
            # Saving would split a script of several lines into separate commands.
            if isinstance(field, LinesField) and "\n" in "".join(self.initial.get(name, ())):
                field.disabled = True
                field.help_text = "An item spans several lines, so edit this list in the file."


class BudgetForm(EditMixin, SettingsForm):
    tokens_per_run = forms.IntegerField(
        help_text="Always on. It also covers models whose price is unknown."
    )
    usd_per_run = forms.DecimalField(
        label="US dollars per run", required=False, help_text="Leave empty for no dollar limit."
    )
    tokens_per_day = forms.IntegerField(
        help_text="Always on. For all of the project's runs and drafts together, by UTC day."
    )
    usd_per_day = forms.DecimalField(
        label="US dollars per day", required=False, help_text="Leave empty for no dollar limit."
    )
    max_turns = forms.IntegerField(
        label="Model calls per step", help_text="Ends a step that is still not done."
    )
    max_stalled_turns = forms.IntegerField(
        label="Model calls in a row without progress",
        help_text="Pauses an agent that goes round in circles.",
    )
    command_timeout_seconds = forms.IntegerField(
        label="Seconds per command",
        help_text="For setup, checks and agents' commands. At most 1800.",
    )
    fallback_model = forms.CharField(
        required=False,
        empty_value=None,
        widget=forms.TextInput({"placeholder": "PROVIDER:NAME", "spellcheck": "false"}),
        help_text="Takes over while an agent's own model is down or out of quota. "
        "Its provider then sees the project's code.",
    )


class SandboxFields(SettingsForm):
    """A blueprint's form has these too."""

    shell_enabled = forms.BooleanField(
        label="Agents may run commands",
        required=False,
        help_text="Without this they can still read and edit files.",
    )
    network_enabled = forms.BooleanField(
        label="Commands may use the network",
        required=False,
        help_text="For checks and agents' commands. Setup always has the network.",
    )
    allowed_hosts = LinesField(
        label="Or only these hosts",
        help_text="One a line, such as example.com, *.example.com or example.com:8443. "
        "It needs the bubblewrap sandbox.",
    )
    require_approval_for_all_shell = forms.BooleanField(
        label="Ask before every command that an agent runs", required=False
    )
    built_in_patterns = forms.BooleanField(
        label="Ask before commands that look destructive",
        required=False,
        help_text="Such as rm -r *, git reset --hard, git push, sudo, DROP TABLE and npm publish.",
    )
    destructive_command_patterns = LinesField(
        label="Also ask before commands that match",
        help_text="One RE2 regular expression a line, found anywhere in the command, in any case.",
    )
    redact_pii = forms.BooleanField(
        label="Hide personal data in tool calls and what commands print",
        required=False,
        help_text="Email addresses, and card, phone and social security numbers. Agents see them.",
    )
    max_output_bytes = forms.IntegerField(label="Bytes of output kept per command")


class SandboxForm(EditMixin, SandboxFields):
    pass


class WebForm(EditMixin, SettingsForm):
    hosts = LinesField(
        label="Hosts that agents may open",
        help_text="One a line, such as docs.python.org, *.example.com or example.com:8443.",
    )
    any_public_host = forms.BooleanField(
        label="Agents may open any public host",
        required=False,
        help_text="A page can try to talk an agent into sending the project's code to its author.",
    )


class HostAccessForm(EditMixin, SettingsForm):
    direct = forms.BooleanField(
        label="Run commands with no sandbox",
        required=False,
        help_text="They can then read and change whatever the server's user can, keys included.",
    )
    readable_paths = LinesField(
        label="Extra readable paths", rows=2, help_text="One absolute path on the server a line."
    )
    setup_credentials = LinesField(
        label="Credentials for setup",
        rows=2,
        help_text="For a private package registry. One a line: a file of the server's account, "
        "such as ~/.npmrc, or the name of one of its variables, such as NPM_TOKEN. Agents and "
        "checks never get them, but whoever can change this project's setup can use them.",
    )


class ReviewFields(SettingsForm):
    rai = forms.BooleanField(
        label=Gate.RAI.label,
        required=False,
        help_text="Rai reads the change for secrets, personal data and harmful content.",
    )
    rubberduck = forms.BooleanField(
        label=Gate.RUBBERDUCK.label,
        required=False,
        help_text="A second agent questions the change's logic and assumptions.",
    )


class ReviewForm(EditMixin, ReviewFields):
    run_records = forms.BooleanField(
        label="Ship a record of the run with each change",
        required=False,
        help_text="A short file under .agentweaver/history/ with the task, the steps, the results "
        "of the gates and who approved. This choice is kept in .agentweaver/settings.yml.",
    )
