from projects.settings.forms import SettingsForm
from projects.web.editing import EditMixin
from projects.web.fields import LinesField


class CommandsForm(EditMixin, SettingsForm):
    setup = LinesField(
        help_text="One command a line. They run once in each new worktree, with the network."
    )
    checks = LinesField(
        help_text="One command a line. A change passes Build & Test when each of them exits with 0."
    )
