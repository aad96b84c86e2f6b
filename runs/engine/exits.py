"""The ways in which a step stops short of a result. The walk catches each one."""

from dataclasses import dataclass

from projects.refusals import Refusal
from runs.models import PendingRequest


@dataclass
class Parked(Exception):
    """The step needs an answer. It starts again from its journal once there is one."""

    request: PendingRequest


class StepFailed(Refusal):
    """The run ends as failed, under this code. So it does on any other refusal."""


class OutOfTurns(StepFailed):
    """An agent used up its model calls. The run ends as ``max_turns``."""


class Cancelled(Exception):
    """Someone cancelled the run, and its commands have ended."""


class LeaseLost(Exception):
    """Another worker has the run now. This one may write nothing more."""


class Retiring(Exception):
    """This worker is leaving, and hands the run back between two calls."""


class WorktreeLost(Exception):
    """The worktree vanished in mid-step, so the journal describes files that are gone."""
