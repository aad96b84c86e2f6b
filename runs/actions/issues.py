"""A task that gives an issue's address comes with that issue, as an attachment."""

import re
from io import BytesIO

from projects.people.accounts.models import User
from projects.repository.forge.errors import ForgeError, Unavailable
from projects.repository.forge.items import read_item
from projects.repository.forge.models import connection_of
from projects.repository.forge.names import references_in
from runs.actions.attaching import upload_attachment
from runs.engine.events import scrub
from runs.models import Attachment, Run

MAX_ISSUES = 3


def take_issues(user: User, run: Run) -> list[Attachment]:
    """A stranger may have written the issue, so not even its title goes into the task."""
    connection = connection_of(run.project) if "/issues/" in run.task.lower() else None
    if connection is None:
        return []
    issues = [each for each in references_in(run.task, connection) if not each.is_pull]
    if is_bare := issues and re.fullmatch(r"\S+", run.task):
        run.task = f"Resolve issue #{issues[0].number} of {connection}\n\n{run.task}"
    attachments = []
    for issue in [each for each in issues if each.is_subject][:MAX_ISSUES]:
        try:
            text = scrub(read_item(connection, issue.number, with_files=False))
        except ForgeError as error:
            if is_bare and not isinstance(error, Unavailable):
                raise  # There would be no task.
            continue  # Agents can try again, with their tool.
        name = f"issue-{issue.number}.md"
        attachments.append(upload_attachment(user, run.project, name, BytesIO(text.encode())))
    return attachments
