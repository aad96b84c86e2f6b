"""An author answers a reviewer, while the work stays with the reviewer."""

from collections import defaultdict
from contextlib import suppress

from projects.refusals import Refusal
from projects.repository.git.command import printable
from projects.squads.binding import default_member
from runs.agents.assignment import member_named
from runs.agents.briefs.briefing import brief
from runs.agents.conversing import converse
from runs.agents.tools import READING
from runs.checks.commands.environment import check_out
from runs.checks.reviews.models import Comment
from runs.checks.reviews.replies import read_replies, record_answers
from runs.engine.context import StepContext
from runs.engine.exits import Parked, WorktreeLost
from runs.models import Run, Step
from runs.workspace.changes import Diff, diff_text
from runs.workspace.git.trees import differences

DIFF_BYTES = 40_000


def answer_comments(context: StepContext) -> None:
    """Questions, and the comments that the rework left unanswered.

    Whatever stops an answer is shown in its place, and neither parks nor fails the run.
    """
    by_author: dict[str, list[Comment]] = defaultdict(list)
    for comment in context.run.comments.unanswered():
        by_author[_author_of(context, comment.path)].append(comment)
    for name, comments in by_author.items():
        answers: dict[int, str] = {}
        failure = "The reply did not answer this comment."
        try:
            answers = _ask(context, name, comments)
        except Parked as parked:
            failure = parked.request.message
        except Refusal as refusal:
            failure = refusal.message
        except WorktreeLost:
            failure = "The worktree had to be rebuilt. Ask again."
        with context.lease.fenced():
            record_answers(comments, context.step.agent_name or name, answers, failure)
            context.step.agent_name = ""  # The step is still the person's.
            context.step.save(update_fields=["agent_name"])


def _ask(context: StepContext, name: str, comments: list[Comment]) -> dict[int, str]:
    numbers = [comment.number for comment in comments]
    # A comment that came during a crash makes it another conversation.
    context = context.within(f"comments:{numbers[0]}-{numbers[-1]}")
    member = member_named(context.project, name) or default_member(context.project)
    context.step.agent_name = member.name
    check_out(context)

    def change() -> Diff:
        paths = {comment.path for comment in comments}
        only = (paths.pop() or None) if len(paths) == 1 else None
        return diff_text(context.bench.repository, *context.run.diff_range, only, DIFF_BYTES)

    told = brief(context, member, "comments", READING, comments=comments, diff=change)
    said = converse(context, told)
    answers = read_replies(said, numbers).answers
    return answers or ({numbers[0]: said} if len(numbers) == 1 else {})


def _author_of(context: StepContext, path: str) -> str:
    """Of work in parts, whoever last changed that file. Or else the last agent to change any."""
    family = Run.objects.family_of(context.run.pk)
    steps = Step.objects.filter(run__in=family, kind__in=Step.AUTHORING).exclude(agent_name="")
    newest_first = list(steps.select_related("run").order_by("-wrote_files", "-pk"))
    for step in newest_first:
        part = step.run
        if not (path and part.parent_id):
            return step.agent_name
        with suppress(Refusal):  # Asking meets the same cause, and shows it.
            changed = differences(context.bench.repository, part.base_tree, part.tree_hash)
            if path in map(printable, changed):
                return step.agent_name
    return newest_first[0].agent_name if newest_first else ""
