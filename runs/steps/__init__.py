"""One function per kind of node. Each may be run again from its top, and must then replay."""

from collections.abc import Callable

from runs.engine.context import Result, StepContext
from runs.steps.build_test import build_test
from runs.steps.human_review import human_review
from runs.steps.merge import merge
from runs.steps.open_pull_request import open_pull_request
from runs.steps.peer_review import peer_review
from runs.steps.prompt import prompt
from runs.steps.rai import rai
from runs.steps.rubberduck import rubberduck
from runs.steps.scribe import scribe

STEPS: dict[str, Callable[[StepContext], Result]] = {
    "agent": prompt,
    "build-test": build_test,
    "human-review": human_review,
    "merge": merge,
    "open-pull-request": open_pull_request,
    "peer-review": peer_review,
    "rai": rai,
    "rubberduck": rubberduck,
    "scribe": scribe,
    "terminal": lambda context: Result(),  # Routing reads the run's outcome from the node.
}
