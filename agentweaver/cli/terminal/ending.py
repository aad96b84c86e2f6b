"""The last lines: what became of the run, what it used, and the exit status."""

from agentweaver.cli.terminal.screen import Terminal
from runs.engine.archiving import archive_of
from runs.engine.pull_requests import delivered_earlier
from runs.engine.routing.required_gates import current_proofs
from runs.models import Proof, Run

SUCCEEDED, DID_NOT_SUCCEED, LEFT_WAITING = 0, 1, 3


def show_ending(terminal: Terminal, run: Run) -> int:
    terminal.say()
    status = _show_outcome(terminal, run) if run.ended_at else _show_way_back(terminal, run)
    usage = run.usage()
    calls = f"{usage.calls:,} model call{'' if usage.calls == 1 else 's'}"
    tokens = f"{'about ' if usage.estimated_calls else ''}{usage.tokens:,} tokens"
    cost = "scripted" if run.project.is_demo else usage.cost_label
    terminal.say((f"{calls}, {tokens}, {cost}.", "dim"))
    return status


def _show_way_back(terminal: Terminal, run: Run) -> int:
    terminal.say(("The run has not finished, and is left waiting.", "bold yellow"))
    terminal.say(f"Continue it here:  agentweaver run --resume {run.pk}")
    terminal.say("or on the dashboard:  agentweaver serve")
    return LEFT_WAITING


def _show_outcome(terminal: Terminal, run: Run) -> int:
    if run.status_reason in ("no_changes", "already_on_branch"):
        terminal.say(("No changes. ", "bold yellow"), run.status_message)
        return SUCCEEDED
    if run.status in (Run.Status.MERGED, Run.Status.COMPLETED):
        checks = current_proofs(run).get(Proof.Kind.CHECKS)
        verified = checks is not None and checks.result == Proof.Result.PASSED
        terminal.say((run.status_message, "bold green" if verified else "bold"))
        if checks and checks.result == Proof.Result.FLAGGED:
            terminal.warn("Flagged: the checks passed only when they were run again.")
        elif not verified:
            terminal.warn("Unverified: no check has passed on this change.")
        return SUCCEEDED

    failed = run.status in Run.PROBLEMS
    reason = f" ({run.status_reason})" if failed else ""
    terminal.say((f"{run.get_status_display()}{reason}.", "bold red" if failed else "bold"))
    if run.status != Run.Status.CANCELLED:
        terminal.quote(run.status_message)
    terminal.say(delivered_earlier(run) or "Nothing was merged.")
    if run.has_unlanded_changes:
        moved = archive_of(run).path
        where = f" of the repository {moved}" if moved.exists() else ""
        terminal.say(f"The work so far is on the branch {run.worktree_branch}{where}.")
    return DID_NOT_SUCCEED
