"""A run's commit message and summary, from what its authors said and what its gates found."""

import re
from functools import lru_cache
from pathlib import Path
from textwrap import indent

from projects.repository.git import Repository
from runs.agents.remembering.change import changes_of, unlanded_change
from runs.agents.remembering.reports import MAX_SUBJECT_CHARACTERS, read_report
from runs.agents.remembering.trailers import with_run_trailer
from runs.checks.gates.confinement import scope_of
from runs.checks.gates.rounds import leftovers
from runs.engine.context import StepContext
from runs.engine.events import scrub
from runs.engine.pull_requests import delivery_of, pushed_before
from runs.engine.routing.required_gates import current_proofs
from runs.landing.delivery.models import PullRequest
from runs.landing.delivery.template import template_at
from runs.landing.reverts import subjects
from runs.models import Proof, Run, Step, Subtask, WorkPlan
from runs.wording import excerpt

NOTES_CHARACTERS = 4000
MESSAGE_CHARACTERS = 6000
RECENT_SUBJECTS = 3


def commit_message(run: Run, after: PullRequest | None = None) -> str:
    """What will be committed."""
    return with_run_trailer(scrub(unlanded_change(run, after).message), run)


def proposed_message(run: Run) -> str:
    """What a reviewer may edit. With all of the work landed, it is the last commit's message."""
    *landed, change = changes_of(run)
    if push := pushed_before(run):
        change = change.after(push)
    return str(scrub((change if run.has_unlanded_changes or not landed else landed[-1]).message))


def message_notice(run: Run) -> str:
    """Tells a reviewer that wording which no agent may touch is older than the files."""
    change = unlanded_change(run, pushed_before(run))
    if (wording := change.wording) is None:
        return ""
    if review := wording.review:
        is_stale = review.details.get("tree_hash") != run.tree_hash
        fact = f"The files have changed since {review.answered_by or 'a reviewer'} wrote this."
    else:
        is_stale = any(step.wrote_files for step in change.steps)
        fact = "An agent has changed the files since the revert was made."
    return f"{fact} Check that the message still fits." if is_stale else ""


def summary_of(run: Run) -> str:
    """What the authors said is quoted as theirs. Only the last paragraph says what was proved."""
    paragraphs = []
    for change in changes_of(run):
        is_theirs = run.has_changes and change.written and not change.wording
        message = change.message if is_theirs else ""
        if step := change.last_word:
            paragraphs += _quoted(step, message)
            if (last := change.steps[-1]).is_drawn and last != step:  # Such as a closing report.
                paragraphs += _quoted(last)
    proofs = current_proofs(run).values()
    found = [f"{proof}." for proof in proofs] if run.has_changes else ["No file was changed."]
    found += [f"Findings of {proof.step.label} are left over." for proof in leftovers(run)]
    if run.has_changes and not any(proof.kind == Proof.Kind.CHECKS for proof in proofs):
        found.append("The project's checks were not run on these files.")
    return str(scrub("\n\n".join(filter(None, [*paragraphs, " ".join(found)]))))


def _quoted(step: Step, message: str = "") -> list[str]:
    said = f"{message}\n\n{excerpt(read_report(step.output).notes, NOTES_CHARACTERS)}".strip()
    who = step.agent_name or "The agents"
    return [f"{who} reported:", indent(said, "> ", lambda line: True)] if said else []


def commit_request(context: StepContext) -> dict[str, object] | None:
    """What an author needs to write the message of the whole commit, if it is theirs to write."""
    run, root = context.run, context.run.parent or context.run
    parts = _parts_beside(run)
    if context.options.output_format == "json" or (parts and parts[-1].child_id != run.pk):
        return None
    if parts and parts[-1].plan.kind == WorkPlan.Kind.FAN:
        if not any(part.output_paths for part in parts):
            return None
    elif scope_of(run, context.step).writes == ():
        return None
    push = pushed_before(root)
    change = unlanded_change(root, push)
    if wording := change.wording:
        return (
            None
            if wording.run == root
            else {"fixed": excerpt(scrub(wording.text), MESSAGE_CHARACTERS)}
        )
    is_proposed = push is None and not change.description and delivery_of(root)
    template = template_at(run.project.path, root.base_commit) if is_proposed else ""
    if written := change.written:
        standing = excerpt(scrub(change.message), MESSAGE_CHARACTERS)
        return {
            "standing": standing,
            "is_outdated": written[0].run_id != root.pk,
            "template": template,
        }
    return {
        "recent": _recent_subjects(run.project.path, root.base_commit),
        "is_divided": len(parts) > 1,
        "has_edits": change.has_edits and not push,
        "is_addition": bool(push),
        "template": template,
    }


def _parts_beside(run: Run) -> list[Subtask]:
    """Of a child that does one part of divided work: all the parts."""
    if not run.parent_id:
        return []
    return list(
        Subtask.objects.filter(plan__in=WorkPlan.objects.divisions().filter(subtasks__child=run))
    )


@lru_cache(maxsize=32)
def _recent_subjects(checkout: Path, commit: str) -> tuple[str, ...]:
    recent = subjects(Repository(checkout), commit, RECENT_SUBJECTS)
    # A forge adds its pull request's number, and an author who copied the style would invent one.
    plain = (re.sub(r" \(#\d+\)$", "", subject) for subject in recent)
    return tuple(scrub(subject)[:MAX_SUBJECT_CHARACTERS] for subject in plain)
