from django.db import transaction

from memory.context.block import require_within_budget
from memory.context.models import CoreContext, lock_memory
from memory.mirror.queueing import mirror_soon
from memory.records import check
from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record


@transaction.atomic
def set_core_context(user: User, project: Project, content: str) -> CoreContext:
    require_role(user, project, Role.OWNER)
    core = lock_memory(project)
    grows = len(content) > len(core.content)
    core.content, core.updated_by = content, str(user)
    check(core)
    core.save()
    record(user, "memory.core_context_changed", project)
    if grows:
        require_within_budget(project)
    mirror_soon(project)
    return core
