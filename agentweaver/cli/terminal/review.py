"""What a person sees before they judge a change: the diff, and what is proved about it."""

import shlex

from agentweaver.cli.terminal.screen import Terminal, one_line
from projects.repository.git import Repository
from runs.agents.remembering.description import message_notice, proposed_message
from runs.checks.cautions.caution import title_of
from runs.checks.gates.rounds import leftovers
from runs.checks.reviews.models import Comment
from runs.engine.routing.required_gates import current_proofs
from runs.models import PendingRequest, Proof, Run
from runs.workspace.changes import changed_files, diff_text

DIFF_BYTES = 200_000
LINE_STYLES = {"+": "green", "-": "red", "@": "cyan", " ": "", "d": "bold"}
PROOF_STYLES: dict[str, tuple[str, str]] = {
    Proof.Result.PASSED: ("✓", "green"),
    Proof.Result.FAILED: ("✗", "red"),
}


def show_change(terminal: Terminal, run: Run, request: PendingRequest) -> None:
    if run.has_changes:
        _show_files(terminal, run, request)
    if outcome := request.details.get("outcome"):
        terminal.say("  How the Coordinator read the task:")
        terminal.quote(outcome)
    if run.has_changes and request.approves_tree:
        terminal.say("  The commit message:")
        terminal.quote(proposed_message(run))
        if notice := message_notice(run):
            terminal.warn(notice)
        _show_proofs(terminal, run)
    last = run.comments.exclude(step=request.step).last()
    for comment in run.comments.filter(step=last.step_id) if last else ():
        place = f"{one_line(comment.path)}, {comment.place}: " if comment.path else ""
        terminal.say((f"  {place}", "dim"), one_line(comment.text, 500))
        show_answer(terminal, comment)
    for caution in request.details.get("cautions", ()):
        terminal.say((f"  ! {title_of(caution)}", "yellow"))
        terminal.quote(caution["message"])
    for left in request.details.get("leftovers", ()):
        terminal.say((f"  ! Findings left over from {one_line(left['step'])}", "yellow"))
        terminal.quote(left["findings"], "dim")
    if question := request.details.get("question"):
        terminal.quote(question, "bold")
    elif not run.has_changes:
        terminal.say(request.message)


def show_answer(terminal: Terminal, comment: Comment) -> None:
    if comment.answer:
        terminal.say(f"  {one_line(comment.agent_name)} answered:")
        terminal.quote(comment.answer)
    elif comment.failure:
        terminal.warn(f"No answer. {comment.failure}")


def _show_files(terminal: Terminal, run: Run, request: PendingRequest) -> None:
    repository, (base, head) = Repository(run.project.path), run.diff_range
    whole = _diff_command(repository, base, head)
    if (approved := request.details.get("approved_tree")) not in (None, run.tree_hash):
        terminal.say(f"This is what is new since the last approval. For the whole change: {whole}")
        base = approved
    show_diff(terminal, repository, base, head)


def show_diff(terminal: Terminal, repository: Repository, base: str, head: str) -> None:
    diff = diff_text(repository, base, head, limit=DIFF_BYTES)
    for line in diff.text.split("\n"):
        is_header = line.startswith(("--- ", "+++ "))
        terminal.say((line, "bold" if is_header else LINE_STYLES.get(line[:1], "dim")))
    if diff.truncated:
        command = _diff_command(repository, base, head)
        terminal.warn(f"The diff is too long to show whole. Read the rest with: {command}")
    for file in changed_files(repository, base, head):
        size = "binary" if file.is_binary else f"+{file.added_lines} -{file.removed_lines}"
        terminal.say((f"  {file.status:<9}", "dim"), one_line(file.path, 500), (f"  {size}", "dim"))
    terminal.say()


def _diff_command(repository: Repository, base: str, head: str) -> str:
    return shlex.join(["git", "-C", str(repository.path), "diff", base[:12], head[:12]])


def _show_proofs(terminal: Terminal, run: Run) -> None:
    latest = current_proofs(run)
    latest.pop(Proof.Kind.APPROVAL, None)
    left = leftovers(run)
    for proof in (each for each in latest.values() if each not in left):
        mark, style = PROOF_STYLES.get(proof.result, ("!", "yellow"))
        terminal.say((f"  {mark} {proof}", style))
        if (
            proof.kind in (Proof.Kind.CHECKS, Proof.Kind.PREVIEW)
            or proof.result != Proof.Result.PASSED
        ):
            terminal.quote(proof.note, "dim")
    if Proof.Kind.CHECKS not in latest:
        terminal.say(("  ! Build & Test has not run on this change.", "yellow"))
