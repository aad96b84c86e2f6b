"""A worker is killed at every fault point of delivery, rounds, replies, reviews and callbacks."""

import json
import signal

import pytest

from projects.jobs.models import QueuedTask, from_now
from projects.squads.actions import cast_starter_squad
from runs.actions import review_run, start_run
from runs.intake.forge.polling import POLL
from runs.models import Run, Step
from runs.ops.callbacks.actions import add_endpoint
from runs.ops.callbacks.models import Notification
from runs.ops.callbacks.sending import SEND
from tests.support.faults.workers import OUTWARD, expire_leases, fork, signal_at_new_site, site_of
from tests.support.jobs import deliver
from tests.support.model_server import call, say
from tests.support.pull_requests import answer_in, answers
from tests.support.runs import agreeable, work, write

pytestmark = pytest.mark.slow

STEPS = ("fetch", "open-pull-request", "review-pull-request")
PLACES = ("runs/intake/forge/", "runs/ops/callbacks/", "projects/jobs/")


def outward_site(point, detail):
    """Closing a step takes the same way through the code whatever the step, so its kind counts."""
    site, kinds = (
        site_of(point, detail),
        Step.objects.order_by("-pk").values_list("kind", flat=True),
    )
    if any(place in site for place in PLACES):
        return site
    latest = list(kinds[:2] if "commit." in point else kinds[:1])
    return f"{site} {latest}" if {*latest} & {*STEPS} else None


def respond(request):
    if "submit_review" in request.tools:
        comments = [{"path": "a.txt", "line": 1, "text": "Why A?"}]
        return call("submit_review", summary="One question.", comments=comments)
    if "write_file" not in request.tools:
        return agreeable(request)
    is_round = "Feedback on the pull request" in request.text
    if request.messages[-1][0] != "tool":
        return write("hello.txt", "Hi\nthere\n" if is_round else "Hello\nthere\n")
    return answers("Thanks.", "It says Hi.", "It is friendly.") if is_round else say("Done.")


class Sweep:
    def __init__(self, project, record):
        self.project, self.record, self.sites = project, record, set()

    def carry_on(self):
        """Until nothing is due. Each worker dies at the first site where none has died."""

        def doomed():
            signal_at_new_site(signal.SIGKILL, self.sites, self.record, outward_site)
            for _ in range(2):
                for run in self.project.runs.unfinished():
                    work(run)
                deliver(POLL, SEND)

        POLL.queue(self.project.pk)
        while (worker := fork(doomed)).join() or worker.exitcode:
            assert worker.exitcode == -signal.SIGKILL
            self.sites.add(json.loads(self.record.read_text()))
            expire_leases()
            QueuedTask.objects.exclude(lease_owner="").update(claimable_at=from_now(), attempts=1)

    def approve(self, user):
        self.carry_on()
        review_run(user, self.project.runs.get(status=Run.Status.AWAITING_REVIEW), "approved")
        self.carry_on()


def test_no_kill_gives_a_second_pull_request_round_reply_or_review(
    transactional_db, forge, project, owner, site_admin, model, receiver, tmp_path
):
    cast_starter_squad(project)
    model.respond_with(respond)
    add_endpoint(
        site_admin, project, url=receiver.url, events=["run.succeeded"], allow_private=True
    )
    sweep = Sweep(project, tmp_path / "site.json")
    work(start_run(owner, project, "Add a greeting"))  # So that no worker has to import it all.
    sweep.approve(owner)
    start_run(owner, project, "Add a greeting")
    sweep.approve(owner)
    assert len(forge.numbers()) == 2
    number, head = forge.numbers()[1], project.runs.first().worktree_branch

    theirs = forge.commit({"theirs.txt": "By hand\n"}, head)
    lines = [("hello.txt", 1, "Too formal."), ("hello.txt", 2, "Why?")]
    forge.review(number, "changes_requested", "Nearly.", lines)
    sweep.approve(owner)
    other = forge.propose({"a.txt": "A\n"})
    start_run(owner, project, f"Review #{other}", "pull-request-review")
    sweep.carry_on()

    assert [run.status for run in project.runs.all()] == ["completed"] * 4
    assert len(forge.numbers()) == 3
    assert forge.bare.git("rev-parse", f"{head}^") == theirs
    said = [answer_in(text) for *_, text in forge.line_comments_on(number)]
    assert said == ["Too formal.", "Why?", "It says Hi.", "It is friendly."]
    assert len(forge.comments_on(number)) == 1
    assert len(forge.reviews_on(other)) == len(forge.line_comments_on(other)) == 1
    # A callback that was answered just before a death is sent again, under the same id.
    calls = {
        (json.loads(r.body)["data"]["run"]["run_id"], r.headers["webhook-id"])
        for r in receiver.requests
    }
    assert (len(calls), len(receiver.requests)) == (4, 5)
    assert {*Notification.objects.values_list("status", flat=True)} == {"delivered"}
    assert {site.split()[0] for site in sweep.sites} >= OUTWARD
    print(f"{len(sweep.sites)} kills on {forge.kind}")  # noqa: T201
