"""Starting the follow-up that a pull request calls for."""

from django.core.exceptions import PermissionDenied
from django.db.models import F, Q
from django.template.defaultfilters import pluralize

from projects.repository.forge.remote import Remote
from runs.actions import follow_up_run
from runs.engine.pull_requests import deliver_round
from runs.intake.forge.feedback import add_logs, new_feedback
from runs.intake.forge.reading import Reading
from runs.intake.forge.replies import post_once
from runs.landing.delivery.models import Feedback, TrackedPullRequest
from runs.models import Run


def start_round(reading: Reading, tracked: TrackedPullRequest) -> str:
    """Says why not, if there is feedback and a person would have to act."""
    connection, pull = reading.forge.connection, reading.pull
    is_known = tracked.pushes().filter(added_to="").exists()  # Unless its first run was deleted.
    if not (tracked.starts_rounds and connection.max_rounds and is_known):
        return ""
    pushed = Q(pk__in=tracked.pushes().values("delivery"))
    runs = Run.objects.filter(pushed | Q(delivery__tracked=tracked))
    succeeded = Q(status=Run.Status.COMPLETED) & ~Q(tree_hash=F("base_tree"))
    last = runs.filter(pushed | succeeded).latest("created_at")
    if Run.objects.roots().unfinished().filter(budget_id=last.budget_id).exists():
        return ""
    if not (feedback := new_feedback(reading, tracked)):
        return ""
    by_hand = runs.filter(delivery__round=None).latest("created_at")
    if tracked.rounds.filter(created_at__gt=by_hand.created_at).count() >= connection.max_rounds:
        limit = f"{connection.max_rounds} follow-up{pluralize(connection.max_rounds)} in a row"
        problem = (
            f"Agentweaver has stopped at its limit of {limit}. Follow the run up there to go on."
        )
        post_once(reading, problem, f"limit:{by_hand.pk}")
        return problem
    if Remote(connection).tip(pull.head) != pull.head_commit:
        return ""  # The forge has yet to notice a push, so its checks are of another commit.
    add_logs(reading, feedback)

    def record(run: Run) -> None:
        round_ = tracked.rounds.create()
        for each in feedback:
            each.tracked, each.round = tracked, round_
        Feedback.objects.bulk_create(feedback)
        deliver_round(run, round_)

    try:
        if last.created_by is None or not last.created_by.is_active:
            raise PermissionDenied
        follow_up_run(last.created_by, last, _task(tracked, feedback), before_saving=record)
    except PermissionDenied:
        who = last.created_by or "The person who started the run"
        return f"{who} can no longer start runs here. Follow the run up to take it over."
    return ""


def _task(tracked: TrackedPullRequest, feedback: list[Feedback]) -> str:
    """In our own words alone, since a task is trusted."""
    kinds = {each.kind for each in feedback}
    if Feedback.Kind.COMMENT in kinds:
        return f"Answer the review of {tracked}"
    if Feedback.Kind.CHECK in kinds:
        return f"Fix the failing checks of {tracked}"
    return f"Resolve the conflicts of {tracked}"
