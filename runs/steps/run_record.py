"""The record of a run that ships with its change.

It joins only the commit that is published. The run's own tree never holds it, so no proof lapses.
"""

import json
import re
from collections import Counter
from pathlib import Path

from django.conf import settings

from projects.llm.prompts import without_data
from projects.models import Project
from projects.repository.git import Repository
from runs.checks.gates.gate_files import HISTORY
from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.engine.hand_edits import warn
from runs.engine.routing.required_gates import current_proofs
from runs.guardrails.catalog import BUILT_IN
from runs.guardrails.matching import redact
from runs.guardrails.screening import Screen
from runs.models import PendingRequest, Proof
from runs.wording import excerpt
from runs.workspace.git.readable_trees import indexed
from runs.workspace.git.trees import ABSENT_MODE, differences, entries_at, with_entries

MAX_TASK_CHARACTERS = 1000
MAX_STEPS = 100

_SECRETS = [each for each in BUILT_IN if each.slug == "secrets"]
_URL_LOGIN = re.compile(r"(?<=://)[^/\s@]+@")
_PERSONAL_FOLDERS = r"/(?:home|Users|root|tmp|private|var/folders)/|[A-Za-z]:\\"


def with_record(context: StepContext, tree: str) -> str:
    """``tree``, and if the project asks for it, this run's record in place of any earlier one."""
    if not context.settings.run_records:
        return tree
    run, repository = context.run, context.bench.repository
    path = context.project.from_top(f"{HISTORY}/{run.pk}.json")
    text = json.dumps(scrub(_record(context)), indent=2, ensure_ascii=False) + "\n"
    blob = repository.git.text("hash-object", "-w", "--stdin", stdin=text.encode())
    recorded = with_entries(repository, tree, {path: f"100644 {blob}"})
    with indexed(repository, tree) as folder:
        is_filtered = bool(folder.filters.saved([path]))
    if is_filtered:
        obstacle = f"a git filter covers {HISTORY}"
    elif differences(repository, tree, recorded).keys() - {path}:
        obstacle = f"a file, a link or a submodule stands in the place of {HISTORY}"
    else:
        return recorded
    with context.lease.fenced():
        warn(run, f"The run's record was left out: {obstacle}.")
    return tree


def is_record(project: Project, path: str) -> bool:
    return path.startswith(f"{project.from_top(HISTORY)}/")


def with_records_of(project: Project, source: str, tree: str) -> str:
    """``tree``, with the records as the tree or commit ``source`` has them."""
    repository = Repository(project.path)
    entries = entries_at(repository, source, unlike=tree)
    records = {path: entry for path, entry in entries.items() if is_record(project, path)}
    return with_entries(repository, tree, records) if records else tree


def without_new_records(project: Project, base: str, tree: str) -> str:
    """``tree``, less the records that ``base`` lacks."""
    repository = Repository(project.path)
    entries = entries_at(repository, base, unlike=tree).items()
    new = {
        p: entry for p, entry in entries if is_record(project, p) and entry.startswith(ABSENT_MODE)
    }
    return with_entries(repository, tree, new) if new else tree


def _record(context: StepContext) -> dict[str, object]:
    """Without commands, output or feedback, any of which may hold what is not to be published."""
    run = context.run
    steps = list(run.steps.exclude(ended_at=None))
    reviews = run.requests.filter(kind=PendingRequest.Kind.REVIEW, answer__verdict="approved")
    return {
        "run": str(run.pk),
        "task": excerpt(_fit_to_publish(context, run.task), MAX_TASK_CHARACTERS),
        "workflow": {"id": run.workflow_id, "name": run.workflow_name, "digest": run.pin_digest},
        "started_at": run.created_at.isoformat(timespec="seconds"),
        "follows": run.follows_id and str(run.follows_id),
        "reverts": run.reverts_id and str(run.reverts_id),
        "step_count": len(steps),
        "steps": [
            _filled(step=step.label, agent=step.agent_name, result=step.verdict or step.status)
            for step in steps[-MAX_STEPS:]
        ],
        "proofs": [*map(_proof, [*current_proofs(run).values(), *context.proofs])],
        "approvals": [
            _approval(each)
            for each in reviews.select_related("step", "answered_by").order_by("created_at")
        ],
    }


def _proof(proof: Proof) -> dict[str, object]:
    return _filled(kind=proof.kind, name=proof.name, result=proof.result, tree=proof.tree_hash)


def _approval(review: PendingRequest) -> dict[str, object]:
    return _filled(
        step=review.step.label,
        by=review.answered_by and review.answered_by.get_username(),
        at=review.closed_at and review.closed_at.isoformat(timespec="seconds"),
        tree=review.details.get("approves_tree", True) and review.details.get("tree_hash"),
        cautions=[each["code"] for each in review.details.get("cautions", ())],
    )


def _filled(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value}


def _fit_to_publish(context: StepContext, text: str) -> str:
    """Before it is cut short, since half of a secret would not be recognised."""
    text = redact(_URL_LOGIN.sub("", scrub(without_data(text))), _SECRETS, Counter())
    checkout = context.project.path
    text = Screen(context).shown(text).replace(f"{checkout}/", "")
    known = (checkout, settings.AGENTWEAVER_HOME, Path.home())
    starts = [_PERSONAL_FOLDERS, *(re.escape(str(each)) for each in known if each.name)]
    return re.sub(rf"""(?<![\w.-])(?:{"|".join(starts)})[^\s"'`)]*""", "[path]", text)
