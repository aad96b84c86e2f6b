"""The icon, word and colour for each state. Only what really passed is green."""

from collections.abc import Iterable
from typing import NamedTuple

from runs.models import PendingRequest, Proof, Run, Step

Kind = PendingRequest.Kind


class State(NamedTuple):
    tone: str
    word: str
    icon: str = ""


UNVERIFIED = State("attention", "Unverified", "circle-question-mark")
FLAGGED = State("attention", "Flagged", "flag")
NO_CHANGES = State("neutral", "No changes", "circle-minus")
DECLINED = State("neutral", "Declined", "ban")
CANCELLED = State("neutral", "Cancelled", "circle-slash")
MERGED = State("done", "Merged", "git-merge")
DONE = State("done", "Done")
PASSED = State("done", "Passed")
FAILED = State("failed", "Failed")
RUNNING = State("running", "Running")
WAITING = State("neutral", "Waiting", "clock")
NEVER_STARTED = State("neutral", "Not started", "circle-minus")
CARRIED_OVER = State("neutral", "Carried over", "git-fork")
SENT_BACK = State("attention", "Sent back", "undo-2")
NEEDS_REVIEW = State("attention", "Needs review", "eye")
TAKEN_OVER = State("attention", "Taken over", "hand")
WITHDRAWN = State("neutral", "Withdrawn", "circle-minus")

_BY_REASON: dict[str, State] = {
    Kind.REVIEW: NEEDS_REVIEW,
    Kind.OUTCOME_SPEC: State("attention", "Confirm outcome", "target"),
    Kind.CHILD_WORK: RUNNING,
    Kind.QUESTION: State("attention", "Needs an answer", "message-circle"),
    Kind.TOOL_APPROVAL: State("attention", "Needs approval", "square-terminal"),
    Kind.MERGE_QUEUED: State("neutral", "Queued to merge", "clock"),
    Kind.LANDING_BLOCKED: State("attention", "Landing blocked", "git-merge"),
    Kind.REPOSITORY_MISSING: State("attention", "Repository missing", "folder-x"),
    Kind.CHECKS_FAILING: State("attention", "Checks failing", "flask-conical"),
    Kind.SETTINGS_UNUSABLE: State("attention", "Check the settings", "settings"),
    Kind.BUDGET_EXCEEDED: State("attention", "Budget spent", "gauge"),
    Kind.NO_PROGRESS: State("attention", "No progress", "repeat"),
    Kind.RATE_LIMITED: State("neutral", "Rate limited", "clock"),
    Kind.PROVIDER_RETRY: State("neutral", "Waiting to retry", "clock"),
    Kind.DISK_FULL: State("attention", "Disk full", "hard-drive"),
    Kind.TAKEN_OVER: TAKEN_OVER,
    "turn_limit_reached": State("failed", "Out of turns", "timer-off"),
    "merged": MERGED,
    "no_changes": NO_CHANGES,
    "already_on_branch": State("neutral", "Already on the branch", "circle-minus"),
    "kept_on_branch": State("neutral", "Kept on branch", "git-branch"),
    "pull_request_opened": State("done", "Pull request opened", "git-pull-request"),
    "review_posted": State("done", "Review posted", "eye"),
    "declined": DECLINED,
    "cancelled": CANCELLED,
    "parent_cancelled": CANCELLED,
    "not_needed": State("neutral", "Not needed", "circle-minus"),
}
_OF_PULL_REQUEST = {
    "open": State("neutral", "Pull request open", "git-pull-request"),
    "checks_failing": State("failed", "Checks failing", "git-pull-request"),
    "changes_requested": State("attention", "Changes requested", "git-pull-request"),
    "conflicting": State("attention", "Conflicts with its base", "git-pull-request"),
    "merged": MERGED,
    "closed": State("neutral", "Pull request closed", "ban"),
}
_BY_VERDICT = {
    "": DONE,
    "approved": State("done", "Approved"),
    "pass": PASSED,
    "review": PASSED,
    "merged": MERGED,
    "request-changes": SENT_BACK,
    "revise": SENT_BACK,
    "fail": FAILED,
    "declined": DECLINED,
    "safety-failed": State("failed", "Unsafe"),
    "no-changes": NO_CHANGES,
    "blocked": SENT_BACK,
    "yes": State("done", "Yes"),
    "no": State("done", "No"),
    "error": FAILED,
}
_BY_STEP_STATUS: dict[str, State] = {
    Step.Status.RUNNING: RUNNING,
    Step.Status.SKIPPED: State("neutral", "Not applicable", "circle-minus"),
    Step.Status.FAILED: FAILED,
    Step.Status.CANCELLED: CANCELLED,
}
_BY_RESULT: dict[str, State] = {
    Proof.Result.PASSED: PASSED,
    Proof.Result.FAILED: FAILED,
    Proof.Result.UNVERIFIED: UNVERIFIED,
    Proof.Result.FLAGGED: FLAGGED,
}


def run_state(run: Run) -> State:
    """A run that ended in a pull request stands as that does."""
    if run.status_reason == "pull_request_opened" and run.pull_request_state:
        return pull_request_state(run.pull_request_state)
    return own_state(run)


def pull_request_state(state: str) -> State:
    return _OF_PULL_REQUEST[state]


def own_state(run: Run) -> State:
    """A reason with no entry above goes by its own code: "Model unreachable"."""
    if run.cancel_requested_at and not run.ended_at:
        return State("running", "Cancelling")
    if run.taken_over_at:
        return TAKEN_OVER
    word = run.status_reason.replace("_", " ").capitalize() or run.get_status_display()
    if run.status == Run.Status.FAILED:
        return State("failed", word)
    if run.status == Run.Status.ASSEMBLE_READY:
        return DONE._replace(icon="circle-check")
    is_working = run.status in (Run.Status.IN_PROGRESS, Run.Status.MERGING)
    return _BY_REASON.get(run.status_reason, State("running" if is_working else "neutral", word))


def step_state(run: Run, step: Step, proofs: Iterable[Proof]) -> State:
    """``proofs`` are the step's own. A gate lets an unverified tree on, but has not passed it."""
    if step.is_carried_over:
        return CARRIED_OVER
    if step.status == Step.Status.WAITING or step.kind == "terminal":
        return own_state(run)
    if step.kind == "human-review" and step.status == Step.Status.SKIPPED:
        return WITHDRAWN
    if step.status in _BY_STEP_STATUS:
        return _BY_STEP_STATUS[step.status]
    for proof in proofs:
        if step.kind == "build-test" or proof.result == Proof.Result.FLAGGED:
            return _BY_RESULT[proof.result]
    return _BY_VERDICT[step.verdict]


def checks_state(result: str) -> State:
    state = _BY_RESULT[result]
    return state if state is UNVERIFIED else state._replace(word=f"Checks {result}")


def proof_state(proof: Proof) -> State:
    if proof.kind == Proof.Kind.APPROVAL:
        return _BY_VERDICT[proof.step.verdict]
    return _BY_RESULT[proof.result]
