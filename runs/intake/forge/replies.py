"""Telling a pull request how a round ended. Nothing is posted twice, wherever a worker dies."""

from django.db.models import F

from projects.repository.forge.errors import unless_answered
from projects.repository.forge.signing import is_posted, signed
from runs.agents.remembering.reports import closing_only, contained
from runs.checks.reviews.models import Comment
from runs.engine.pull_requests import pull_request_of
from runs.intake.forge.reading import Reading
from runs.landing.delivery.models import Delivery, Feedback, TrackedPullRequest
from runs.models import Run

MAX_CHARACTERS = 60_000
NO_ANSWER = "The agent gave no answer to this."


def report_rounds(reading: Reading, tracked: TrackedPullRequest) -> None:
    ended = tracked.deliveries.exclude(round=None).exclude(run__ended_at=None)
    for delivery in ended.exclude(reported_end=F("run__ended_at")).select_related("run"):
        run = delivery.run
        if run.status == Run.Status.COMPLETED or pull_request_of(run):
            _answer(reading, run)
        elif tracked.is_open:  # Why is for the project's members, and this page may be public.
            ending = run.get_status_display().lower()
            text = f"Agentweaver's follow-up has ended with nothing pushed: {ending}."
            post_once(reading, text, f"{run.pk}:{run.status}")
        Delivery.objects.filter(pk=delivery.pk).update(reported_end=run.ended_at)


def _answer(reading: Reading, run: Run) -> None:
    """Each thread gets its answer. One comment has the commit, and the answers to all the rest."""
    push = pull_request_of(run)
    outcome = f"Agentweaver pushed {push.commit}." if push else "Agentweaver changed no file."
    if not (push or run.has_changes):
        outcome = "Nothing would be left of the change, so Agentweaver pushed nothing. Close this."
    rest, in_threads = [], False
    for comment in run.comments.exclude(feedback=None).select_related("feedback"):
        assert comment.feedback is not None
        answer = contained(closing_only("", comment.answer)) or NO_ANSWER
        if _reply(reading, comment, comment.feedback, f"{answer}\n\n<sub>{outcome}</sub>"):
            in_threads = True
        else:
            rest.append(f"{_heading(comment.feedback)}\n\n{answer}")
    if rest or not in_threads:
        post_once(reading, "\n\n".join([outcome, *rest])[:MAX_CHARACTERS], f"{run.pk}:answers")


def _reply(reading: Reading, comment: Comment, feedback: Feedback, text: str) -> bool:
    """False if it has no thread, or that takes no reply."""
    key, login = f"{comment.run_id}:{comment.number}", reading.forge.connection.login
    if is_posted(key, login, reading.line_comments):
        return True
    asked = next((c for c in reading.line_comments if feedback.key == f"line:{c.id}"), None)
    if asked and not is_posted(f"{comment.run_id}:answers", login, reading.comments):
        with unless_answered(404, 422):
            reading.forge.post_reply(asked, signed(text, key))
            return True
    return False


def post_once(reading: Reading, text: str, key: str) -> None:
    if not is_posted(key, reading.forge.connection.login, reading.comments):
        reading.forge.post_comment(reading.pull.number, signed(text, key))


def _heading(feedback: Feedback) -> str:
    name = feedback.author.replace("`", "'").partition("\n")[0]
    if feedback.kind == Feedback.Kind.CHECK:
        return f"**On the check `{name}`**"
    return f"**On [the comment]({feedback.url}) by `{name}`**"
