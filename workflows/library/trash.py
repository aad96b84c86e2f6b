"""Deleted workflow files are kept. ``actions.delete_workflow`` puts them here."""

from django.db import transaction

from projects.models import Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict
from workflows.library import storage
from workflows.library.actions import allow, lock_library
from workflows.library.entries import Entry, find_file
from workflows.models import DeletedWorkflow


@transaction.atomic
def restore_workflow(user: User, deleted: DeletedWorkflow) -> Entry:
    """Put the same bytes back, under the file's old name if that is still free."""
    project, workflow_id = deleted.project, deleted.workflow_id
    require_role(user, project, Role.CONTRIBUTOR)
    lock_library(project)
    if not project.deleted_workflows.filter(pk=deleted.pk).delete()[0]:
        raise Conflict("workflow_not_deleted", f"{workflow_id} is no longer in the trash.")
    if rival := find_file(project, workflow_id):
        message = f"{rival.source} now has the id {workflow_id}. Delete that, or change its id."
        raise Conflict("workflow_exists", message)
    source = storage.source_again(project, deleted.source)
    if deleted.was_allowed:
        allow(project, workflow_id)
    record(user, "workflow.restored", project, workflow_id, file=source)
    storage.write(project, source, bytes(deleted.content))
    return Entry.from_text(bytes(deleted.content), source)


@transaction.atomic
def purge_workflow(user: User, deleted: DeletedWorkflow) -> None:
    require_role(user, deleted.project, Role.OWNER)
    record(user, "workflow.purged", deleted.project, deleted.workflow_id)
    deleted.delete()
