"""Looking at a forge as the timer would, and seeing through what that starts."""

from django.utils import timezone

from runs.intake.forge.polling import poll
from runs.landing.delivery.models import TrackedPullRequest
from runs.models import Run
from tests.support.model_server import say
from tests.support.runs import review, work
from tests.workflows.sources import graph
from workflows.library.entries import Entry


def look(project):
    """Returns the run that it has started, if any."""
    known = set(project.runs.values_list("pk", flat=True))
    TrackedPullRequest.objects.exclude(due_at=None).update(due_at=timezone.now())
    poll(project.pk)
    return project.runs.exclude(pk__in=known).first()


def see_through(user, run):
    """Finish it, and let the pull request hear of its end."""
    look(finish(user, run).project)
    return run


def answers(*texts, subject=""):
    """A report that answers the comments in order."""
    parts = [f"## Comment {number}\n{text}" for number, text in enumerate(texts, start=1)]
    return say("\n\n".join(["Done.", *parts, f"```commit\n{subject}\n```" * bool(subject)]))


def state_of(run):
    return Run.objects.get(pk=run.pk).pull_request_state


def finish(user, run):
    """Approve as often as it asks."""
    while work(run).status == Run.Status.AWAITING_REVIEW:
        review(user, run)
    return run


def flow(nodes, edges, more=""):
    return Entry.from_text(graph(nodes, edges) + more, "sample.yaml")


def files(forge, ref):
    return forge.bare.git("ls-tree", "-r", "--name-only", ref).split()


def answer_in(text):
    """Without the lines round it. On Gitea a reply begins by saying what it answers."""
    return next(line for line in text.splitlines() if line and not line.startswith("[In reply"))
