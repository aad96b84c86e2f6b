"""Clearing away what ended runs leave behind. Nothing of an unfinished run is ever touched."""

import logging
import re
from collections import Counter
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from projects.jobs.tasks import Task
from projects.models import Project
from projects.refusals import Refusal
from projects.repository.git import Repository
from runs.engine.archiving import archive_of
from runs.engine.checkpoints import RUN_ID, refs_by_run, untouched_refs
from runs.engine.events import emit
from runs.engine.lease import lock
from runs.models import Event, JournalEntry, Run
from runs.models.run import RunQuerySet
from runs.worker.jobs import clean_up_run
from runs.workspace.environments.store import clear_old_environments
from runs.workspace.files import delete

logger = logging.getLogger(__name__)

WORKTREE_GRACE = timedelta(hours=1)
UNSENT_GRACE = timedelta(days=1)

DETAIL = (
    *("agent.message.delta", "tool.call", "tool.result", "tool.error"),
    *("command.started", "command.finished"),
)
"""The events that take the room. What agents said and what people decided is kept."""


def sweep() -> Counter[str]:
    """Returns how many runs lost their ``worktree``, their ``refs`` and their ``detail``."""
    swept: Counter[str] = Counter()
    for project in Project.objects.all():
        try:
            if (days := settings.AGENTWEAVER_KEEP_DETAIL_DAYS) > 0:
                swept["detail"] += _drop_detail(_ended(project, timedelta(days=days)))
                _clear_attachments(project, _ended(project, timedelta(days=days)))
            unsent = project.attachments.unsent().filter(
                created_at__lt=timezone.now() - UNSENT_GRACE
            )
            unsent.only("pk").delete()
            clear_old_environments(project)
            if not project.is_available:
                continue
            swept["worktree"] += _clean_up_worktrees(project)
            if (days := settings.AGENTWEAVER_KEEP_BRANCHES_DAYS) > 0:
                swept["refs"] += _drop_refs(project, _ended(project, timedelta(days=days)))
        except (Refusal, OSError):
            logger.exception("The old runs of project %s were not all cleared away.", project.pk)
    return +swept


SWEEP = Task("clear_old_runs", sweep)


def _ended(project: Project, ago: timedelta) -> RunQuerySet:
    """A child is as young as its parent, which may yet assemble its work."""
    cutoff = timezone.now() - ago
    old = Run.objects.filter(project=project, ended_at__lt=cutoff)
    return old.filter(parent=None) | old.filter(parent__ended_at__lt=cutoff)


def _clean_up_worktrees(project: Project) -> int:
    """Those that outlived their runs. As at any run's end, edits are saved to its branch first."""
    folder = project.data_directory / "worktrees"
    names = [path.name for path in folder.glob("*") if re.fullmatch(RUN_ID, path.name)]
    left = list(_ended(project, WORKTREE_GRACE).filter(pk__in=names).values_list("pk", flat=True))
    for run_id in left:
        clean_up_run(run_id)
    return sum(not (folder / str(run_id)).exists() for run_id in left)


def _drop_detail(old: RunQuerySet) -> int:
    journal = JournalEntry.objects.filter(step__run=OuterRef("pk"))
    detail = Event.objects.filter(run=OuterRef("pk"), type__in=DETAIL)
    count = 0
    for run in old.filter(Exists(journal) | Exists(detail)).only("parent"):
        with transaction.atomic():
            lock(run)  # So that no retry reopens it meanwhile.
            if old.filter(pk=run.pk).exists():
                JournalEntry.objects.filter(step__run=run).delete()
                if run.events.filter(type__in=DETAIL).delete()[0]:
                    emit(run, "run.pruned", removed="detail")
                count += 1
    return count


def _clear_attachments(project: Project, old: RunQuerySet) -> None:
    """Once every run that has one is old. Its name stays, so that its absence can be told."""
    young = project.runs.filter(attachments=OuterRef("pk")).exclude(pk__in=old.values("pk"))
    due = project.attachments.sent().kept().exclude(Exists(young))
    due.update(content=b"", for_models="", cleared_at=timezone.now())


def _drop_refs(project: Project, old: RunQuerySet) -> int:
    repository = Repository(project.path)
    refs = refs_by_run(repository)
    count = 0
    for run in old.select_related("project").only(
        "parent", "head_commit", "project__working_directory"
    ):
        own, archive = untouched_refs(refs, run), archive_of(run).path
        if not own and (run.parent_id or not archive.exists()):
            continue
        # A retry that reopens the run from here on waits for the repository to make its worktree.
        with repository.lock():
            if not old.filter(pk=run.pk).exists():
                continue
            deletions = "".join(f"delete {ref} {commit}\n" for ref, commit in own.items())
            repository.git.run("update-ref", "--stdin", stdin=deletions.encode())
            delete(archive)
        with transaction.atomic():
            lock(run)
            emit(run, "run.pruned", removed="refs", commit=run.head_commit)
        count += 1
    return count
