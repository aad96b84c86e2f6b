"""Running the checks once more, on some mix of the two sides, to see which tests pass."""

import re
import shlex
from pathlib import Path
from typing import TypedDict
from uuid import uuid4

from runs.checks.cautions.change import Change
from runs.checks.cautions.results import Results, read_results, xml_files
from runs.checks.commands.clean_copy import CleanCopy, clean_copy
from runs.checks.commands.running import Outcome
from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.workspace.environments.environment import Environment
from runs.workspace.environments.inputs import folders_of
from runs.workspace.environments.reads import watching
from runs.workspace.git.trees import listing

PURPOSE = "comparison"
REPORTS = "test-reports"


class Observation(TypedDict):
    last: Outcome
    """That of the first command to fail, or else of the last one."""
    results: Results
    opened: list[str] | None
    """The tracked files that the commands read, if that was watched from start to end."""


def observe(
    context: StepContext, change: Change, subject: str, commit: str, environment: Environment | None
) -> Observation:
    """``subject`` tells the timeline what is run on what. A replay runs no command twice."""
    key = f"{PURPOSE}:{change.repository.tree_of(commit)}"
    if key not in context.journal:
        with context.lease.unbroken(), clean_copy(context, key, commit, environment) as copy:
            context.journal.save(key, scrub(_observe(copy, change, subject, commit)))
    observation: Observation = context.journal[key]
    return observation


def _observe(copy: CleanCopy, change: Change, subject: str, commit: str) -> Observation:
    journal, sandbox = copy.context.journal, copy.sandbox
    root, reports = sandbox.worktree, sandbox.cache / REPORTS
    tracked = listing(change.repository.path, commit)
    # A project that has its own say about the report keeps it.
    if not any(re.search("junit-?xml", text) for text in change.runner_texts):
        sandbox.more_variables = lambda: _ask_pytest_for_report(reports)
    is_resumed = copy.key in journal
    there_before = journal.once(copy.key, lambda: sorted(xml_files(root) - tracked.keys()))
    with watching(root, folders_of(tracked) if change.runners else ()) as reads:
        outcomes = copy.run(change.commands, PURPOSE, subject)
    written = [(root, path) for path in xml_files(root) - {*there_before, *tracked}]
    written += [(sandbox.cache, f"{REPORTS}/{path}") for path in xml_files(reports)]
    is_watched = change.runners and reads.is_complete and not is_resumed
    return Observation(
        last=outcomes[-1],
        results=read_results(outcomes, written),
        opened=sorted(reads.files & tracked.keys()) if is_watched else None,
    )


def _ask_pytest_for_report(folder: Path) -> dict[str, str]:
    return {"PYTEST_ADDOPTS": shlex.quote(f"--junitxml={folder / uuid4().hex}.xml")}
