from contextlib import suppress
from dataclasses import dataclass

from django import template

from projects.refusals import Refusal
from projects.repository.git import Repository
from runs.actions.reverting import can_be_reverted
from runs.models import Run
from runs.steps.reverting.finding import has_landed, standing_revert

register = template.Library()


@dataclass(frozen=True)
class Undoing:
    """How far a run has been undone."""

    revert: Run | None = None
    is_offered: bool = False


@register.simple_tag
def undoing(run: Run) -> Undoing:
    """A page goes by what the forge last said, so there the action has the last word."""
    if not can_be_reverted(run) or run.pull_request_state not in (None, "merged"):
        return Undoing()
    reverts = list(run.revert_runs.all())
    if under_way := next((each for each in reverts if not each.ended_at), None):
        return Undoing(under_way)
    landed = list(filter(has_landed, reverts))
    with suppress(Refusal):  # The repository may be gone.
        tip = landed and Repository(run.project.path).tip(run.target_branch)
        if tip and (standing := standing_revert(run, tip, asks_forge=False)):
            return Undoing(standing)
    return Undoing(next(iter(landed or reverts), None), is_offered=True)
