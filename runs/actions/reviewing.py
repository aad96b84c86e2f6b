"""What a person does while they review a change, and the verdict with which they end it."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from django.db import transaction
from django.db.models import Q

from projects.models import Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from projects.repository.git import Repository
from runs.actions.answering import check_length, close_request, open_request, wake
from runs.agents.remembering.description import proposed_message
from runs.checks.reviews import edits
from runs.checks.reviews.models import Comment, FileEdit
from runs.engine.events import emit, scrub
from runs.models import PendingRequest, Run, Step

MAX_COMMENTS = 200
MAX_QUESTIONS = 50

_EVENTS = {
    "approved": "review.approved",
    "request-changes": "review.changes_requested",
    "declined": "review.declined",
}


class LineComment(TypedDict):
    path: str
    line: int
    side: Literal["old", "new"]
    text: str


def review_run(
    user: User,
    run: Run,
    verdict: str,
    *,
    feedback: str = "",
    comments: Sequence[LineComment] = (),
    tree_hash: str = "",
    commit_message: str = "",
    decisions: Sequence[int] = (),
) -> None:
    """``tree_hash`` is the tree that the person looked at.

    ``decisions`` are those of the Coordinator's that an owner's approval is to make binding.
    """
    wording = _own_wording(run, commit_message)
    with transaction.atomic():
        request = _open_review(user, run, tree_hash)
        if verdict not in _EVENTS:
            raise Refusal("invalid_verdict", f"The verdict must be one of {', '.join(_EVENTS)}.")
        if verdict == "request-changes" and not (feedback.strip() or comments):
            raise Refusal("feedback_required", "Say what should change, or comment on a line.")
        if len(comments) > MAX_COMMENTS:
            raise Refusal("answer_too_long", f"A review can have {MAX_COMMENTS} comments at most.")
        check_length(feedback, commit_message, *(comment["text"] for comment in comments))
        kind = Comment.Kind.CHANGE if verdict == "request-changes" else Comment.Kind.REMARK
        numbered = [
            {**each, "number": _comment(user, request, kind, **each).number} for each in comments
        ]
        answer = {"verdict": verdict, "feedback": feedback.strip(), "comments": numbered}
        chosen = _chosen_decisions(user, request, decisions) if verdict == "approved" else {}
        close_request(user, run, request, _EVENTS[verdict], {**answer, **wording, **chosen})


def _chosen_decisions(user: User, request: PendingRequest, ids: Sequence[int]) -> dict[str, object]:
    if not ids:
        return {}
    require_role(user, request.run.project, Role.OWNER)
    shown = {each["id"] for each in request.details.get("decisions", ())}
    if unknown := sorted(set(ids) - shown):
        message = f"This review does not put the decision {unknown[0]} to you."
        raise Refusal("unknown_decision", message, field="decisions")
    return {"decisions": sorted(set(ids))}


def _own_wording(run: Run, commit_message: str) -> dict[str, str]:
    """What a review's answer keeps of the message: nothing, unless the person has changed it."""
    message = commit_message.replace("\r\n", "\n").strip()
    return {"commit_message": message} if message and message != proposed_message(run) else {}


def withdraw_review(user: User, run: Run, request: PendingRequest, **answer: object) -> None:
    """With no verdict. It is asked for again once edits or steering have been dealt with."""
    close_request(user, run, request, "review.withdrawn", {"verdict": "", **answer})


def submit_edits(user: User, run: Run, *, tree_hash: str = "", commit_message: str = "") -> None:
    """Have the person's edits go through the gates, after which the change comes back."""
    wording = _own_wording(run, commit_message)
    with transaction.atomic():
        request = _open_review(user, run, tree_hash)
        check_length(commit_message)
        withdraw_review(user, run, request, **wording)


@transaction.atomic
def ask_author(
    user: User,
    run: Run,
    text: str,
    *,
    path: str = "",
    line: int | None = None,
    side: str = Comment.Side.NEW,
    tree_hash: str = "",
) -> Comment:
    """The review stays open, and a worker brings the answer."""
    request = _open_review(user, run, tree_hash)
    if run.project.is_demo:
        raise Refusal("demo_is_scripted", "The demo's model is scripted, and cannot answer.")
    if not text.strip():
        raise Refusal("question_required", "Write a question.")
    if bool(path) != bool(line):
        raise Refusal("invalid_request", "A question on a line needs both a path and a line.")
    if request.step.comments.count() >= MAX_QUESTIONS:
        raise Refusal("too_many_questions", f"A review can have {MAX_QUESTIONS} questions at most.")
    check_length(text)
    comment = _comment(user, request, Comment.Kind.QUESTION, text, path, line, side)
    emit(
        run,
        "review.question_asked",
        request.step,
        number=comment.number,
        by=user.get_username(),
        text=comment.text,
        path=comment.path,
        line=line,
        side=side,
    )
    wake(run)
    return comment


def text_to_edit(run: Run, path: str) -> tuple[str, int]:
    """With the edit that the open review already has, and that edit's id, or else 0."""
    text = edits.editable_text(Repository.open(run.project.path), run, path)
    edit = FileEdit.objects.filter(step__run=run, step__ended_at=None, path=path).first()
    return (edit.text if edit and not edit.is_dropped else text), (edit.pk if edit else 0)


def edit_file(
    user: User, run: Run, path: str, text: str, *, tree_hash: str = "", replaces: int | None = None
) -> None:
    """The file keeps its own line ends, whichever the text has.

    ``replaces`` is the id that came with the text. Without it, only one's own edit is replaced.
    """
    require_role(user, run.project, Role.CONTRIBUTOR)
    tree_hash = tree_hash or run.tree_hash
    before = edits.editable_text(Repository.open(run.project.path), run, path)
    text = text.replace("\r\n", "\n").replace("\n", "\r\n" if "\r\n" in before else "\n")
    if "\0" in text or len(text.encode(errors="replace")) > edits.MAX_BYTES:
        raise Refusal(
            "invalid_text", f"A file edited here is text of at most {edits.MAX_BYTES // 1024} KB."
        )
    with transaction.atomic():
        step = _open_review(user, run, tree_hash).step
        seen = Q(created_by=user) if replaces is None else Q(pk=replaces)
        if unseen := step.file_edits.filter(~seen, path=path).first():
            raise Conflict(
                "file_already_edited",
                f"{unseen.created_by or 'Someone'} has changed {path} in this review meanwhile. "
                "Open it again, or undo that change.",
            )
        _keep_edit(user, run, step, path, {"text": text} if text != before else {})


def drop_file(user: User, run: Run, path: str, *, tree_hash: str = "") -> None:
    require_role(user, run.project, Role.CONTRIBUTOR)
    tree_hash = tree_hash or run.tree_hash
    edits.changed_path(Repository.open(run.project.path), run, path)
    with transaction.atomic():
        step = _open_review(user, run, tree_hash).step
        if step.file_edits.filter(path=path, is_dropped=False).exists():
            raise Conflict("file_already_edited", f"{path} has an edit. Undo that first.")
        _keep_edit(user, run, step, path, {"is_dropped": True})


@transaction.atomic
def undo_edit(user: User, run: Run, path: str, *, tree_hash: str = "") -> None:
    _keep_edit(user, run, _open_review(user, run, tree_hash).step, path, {})


def _keep_edit(user: User, run: Run, step: Step, path: str, edit: dict[str, object]) -> None:
    step.file_edits.filter(path=path).delete()
    if edit:
        step.file_edits.create(path=path, created_by=user, **edit)
        record(user, "run.file_edited", run.project, run, run_id=run.pk, path=path)
    change = "dropped" if "is_dropped" in edit else "edited" if edit else "undone"
    emit(run, "review.file_edited", step, path=path, change=change, by=user.get_username())


def _open_review(user: User, run: Run, tree_hash: str) -> PendingRequest:
    request = open_request(user, run, [PendingRequest.Kind.REVIEW])
    if tree_hash and tree_hash != run.tree_hash:
        raise Conflict("stale_tree", "The change is no longer the one you looked at. Look again.")
    return request


def _comment(
    user: User,
    request: PendingRequest,
    kind: str,
    text: str,
    path: str,
    line: int | None,
    side: str,
) -> Comment:
    run = request.run
    return run.comments.create(
        number=run.comments.count() + 1,
        step=request.step,
        kind=kind,
        text=scrub(text.strip()),
        created_by=user,
        path=scrub(path),
        line=line,
        side=side,
        revision=run.base_commit if side == Comment.Side.OLD else run.head_commit,
    )
