"""How a pull request's state reaches the run and the board, and what looking at it costs."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse
from django.utils import timezone

from projects.repository.forge.actions import connect, disconnect, set_delivery
from runs.actions import follow_up_run, revert_run
from runs.intake.board.actions import capture_task
from runs.intake.board.dependencies import waits_of
from runs.intake.board.models import Task
from runs.intake.forge import polling
from runs.intake.forge.models import Poll
from runs.landing.delivery.models import Delivery, TrackedPullRequest
from runs.models.listing import for_listing
from tests.support.github_events import ENVELOPE, SECRET, deliver
from tests.support.github_server import refusal
from tests.support.jobs import deliver as carry_out
from tests.support.pull_requests import answers, look, see_through, state_of
from tests.support.runs import review, work, write

pytestmark = pytest.mark.whole_runs


@pytest.mark.postgresql
def test_the_board_the_run_and_rest_show_each_state(pull, forge, project, owner, client, api):
    set_delivery(owner, project, max_rounds=0)
    client.force_login(owner)
    script, number = api(owner), pull.number
    for act, state, word in [
        (lambda: None, "open", "Pull request open"),
        (lambda: forge.report(pull.commit, "failure"), "checks_failing", "Checks failing"),
        (
            lambda: forge.review(number, "changes_requested", "No."),
            "changes_requested",
            "Changes requested",
        ),
        (lambda: forge.close(number), "closed", "Pull request closed"),
        (lambda: (forge.reopen(number), forge.merge(number)), "merged", "Merged"),
    ]:
        act()
        look(project)
        for page in (pull.run.get_absolute_url(), reverse("board:board", args=[project.pk])):
            assert word in client.get(page).text
        run = script.get(f"/api/runs/{pull.run.pk}").json()
        assert (run["status_reason"], run["pull_request_state"]) == ("pull_request_opened", state)
        [card] = script.get(f"/api/projects/{project.pk}/board").json()["columns"][-1]["cards"]
        assert card["pull_request_state"] == state
    changes = pull.run.events.filter(type="pull_request.updated")
    assert [each.payload["state"] for each in changes][-2:] == ["closed", "merged"]
    assert not polling.is_needed()


def test_a_task_waits_until_the_pull_request_is_merged(on_github, github, project, owner):
    first, _ = capture_task(owner, project, "First")
    Task.objects.filter(pk=first.pk).update(state=Task.State.CLAIMED, run=on_github.run)
    second, _ = capture_task(owner, project, "Second", waits_for=first.pk)

    def wait():
        look(project)
        return waits_of([second])[second.pk].state

    assert wait() == "waiting"
    github.close(1)
    assert wait() == "stuck"
    github.reopen(1)
    github.merge(1)
    assert wait() == "over"


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_pull_request_with_a_round_is_reverted_whole(pull, forge, project, model, owner, how):
    forge.say(pull.number, "@agentweaver say goodbye")
    model.script(write("bye.txt", "Bye\n"), answers("Added.", subject="Say goodbye"))
    last = see_through(owner, look(project))
    forge.commit({"earlier.txt": "Stays\n"})
    forge.merge(pull.number, how)
    look(project)

    revert = review(owner, work(revert_run(owner, last)))

    files = forge.bare.git("ls-tree", "--name-only", revert.worktree_branch).split()
    assert files == ["README.md", "earlier.txt"]
    assert not for_listing(project.runs).get(pk=last.pk).is_reverted
    forge.merge(forge.numbers()[-1])
    look(project)
    assert for_listing(project.runs).get(pk=last.pk).is_reverted


def test_an_idle_look_costs_no_rate_limit_and_a_quiet_pull_request_no_request(
    on_github, github, project, monkeypatch
):
    look(project)
    github.requests.clear()
    look(project)
    assert {each.status for each in github.requests} == {304}

    later = timezone.now() + timedelta(hours=2)
    monkeypatch.setattr(timezone, "now", lambda: later)
    for _ in range(2):
        polling.poll(project.pk)
    github.requests.clear()
    polling.poll(project.pk)
    assert [each.path.rpartition("/")[2] for each in github.requests] == ["notes", "issues"]


def test_polling_leaves_the_last_of_the_rate_limit_to_deliveries(on_github, github, project):
    github.remaining = 500
    look(project)
    github.requests.clear()
    look(project)
    assert github.requests == []
    assert Poll.objects.get().paused_until > timezone.now()


def test_trouble_is_shown_and_nothing_is_missed(on_github, github, project, owner, client):
    client.force_login(owner)
    page = on_github.run.get_absolute_url()
    github.say(1, "@agentweaver why?")
    github.fail("/reviews", refusal(502, "Bad gateway"))
    assert look(project) is None
    assert "GitHub answered 502" in client.get(page).text
    assert look(project) is not None
    assert "GitHub answered 502" not in client.get(page).text


def test_a_token_that_cannot_read_ci_says_so_and_still_hears_reviews(
    on_github, github, project, owner
):
    token = github.issue_token(actions=None, checks=None, statuses=None)
    connect(owner, project, repository=github.repository, token=token)
    github.say(1, "@agentweaver why?")
    assert look(project) is not None
    assert "cannot read the results of CI" in TrackedPullRequest.objects.get().problem


def test_a_project_that_is_connected_again_goes_on_following(
    on_github, github, project, owner, client
):
    disconnect(owner, project)
    client.force_login(owner)
    assert "no longer connected" in client.get(on_github.run.get_absolute_url()).text
    assert not polling.is_needed()
    for step in (1, -1):  # To another repository of that name, and back.
        github.repository_id += step
        connect(owner, project, repository=github.repository, token=github.token)
        look(project)
    github.merge(1)
    look(project)
    assert state_of(on_github.run) == "merged"


def test_a_webhook_has_a_quiet_pull_request_looked_at_now(on_github, github, project, settings):
    settings.AGENTWEAVER_GITHUB_WEBHOOK_SECRET = SECRET
    look(project)
    tomorrow = timezone.now() + timedelta(days=1)
    TrackedPullRequest.objects.update(due_at=tomorrow)
    Poll.objects.update(read_until=tomorrow)
    github.report(on_github.commit, "failure")

    assert deliver("status", {**ENVELOPE, "sha": on_github.commit}).status_code == 200
    carry_out(polling.POLL)

    assert state_of(on_github.run) == "checks_failing"


def test_the_timers_of_several_workers_look_once(on_github, project):
    for _ in range(3):
        polling.poll_due()
    assert polling.POLL.rows.count() == 1
    carry_out(polling.POLL)
    polling.poll_due()
    assert polling.POLL.rows.count() == 0


def test_a_pull_request_from_before_the_upgrade_shows_its_state_and_starts_no_round(
    on_github, github, project, owner, model
):
    Delivery.objects.update(held_tree="")
    TrackedPullRequest.objects.all().delete()
    import_module("runs.landing.delivery.migrations.0003_track_pull_requests").track(apps, None)
    github.review(1, "changes_requested", "No.")
    assert (look(project), state_of(on_github.run)) == (None, "changes_requested")

    model.script(write("bye.txt", "Bye\n"))
    review(owner, work(follow_up_run(owner, on_github.run, "Say goodbye")))
    assert (github.numbers(), look(project).task) == ([1], "Answer the review of acme/notes#1")
