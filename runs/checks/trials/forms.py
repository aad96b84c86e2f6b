from projects.editing import EditMixin
from projects.fields import LinesField
from projects.policies.forms import SettingsForm


class CommandsForm(EditMixin, SettingsForm):
    setup = LinesField(
        help_text="One command a line. They run once in each new worktree, with the network."
    )
    checks = LinesField(
        help_text="One command a line. A change passes Build & Test when each of them exits with 0."
    )
