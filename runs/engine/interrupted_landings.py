"""A merge step that stopped half way either moved the branch, or is taken back."""

import json

from projects.repository.git import Repository
from runs.landing.branch import holds, take_back
from runs.models import JournalEntry, Run
from runs.models.step import StepQuerySet


def landed_unrecorded(run: Run) -> str:
    """The commit that the run's open step put on the branch, if it did."""
    commit = _last_tried(run.steps.filter(ended_at=None))
    is_there = commit and holds(Repository(run.project.path), run.target_branch, commit)
    return commit if is_there else ""


def take_back_landing(run: Run) -> None:
    """Raises ``LandingBlocked`` if part of it has to stay for now."""
    if commit := _last_tried(run.steps.exclude(verdict="merged")):
        take_back(Repository(run.project.path), run.target_branch, commit)


def _last_tried(steps: StepQuerySet) -> str:
    """The merge as it was built, or once its landing had begun, as it was signed."""
    entries = JournalEntry.objects.filter(step__in=steps.filter(kind="merge"))
    entry = entries.filter(key__regex=r"^(merge|landing):[0-9]+$").order_by("pk").last()
    if entry is None:
        return ""
    value = json.loads(entry.value)
    return str(value if entry.key.startswith("landing") else value["merge"]["commit"])
