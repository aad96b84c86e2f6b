import pytest
from django.utils import timezone

from runs.actions import review_run
from runs.intake.board.pickup import pick_up
from runs.models import Run
from runs.steps.pull_request import publishing
from tests.support.coordination import writes
from tests.support.github_events import deliver, labeled, pull
from tests.support.model_server import call
from tests.support.runs import work


class Death(BaseException):
    """Like SIGKILL, nothing in the engine catches it."""


@pytest.mark.slow
@pytest.mark.usefixtures("connected", "secret")
def test_a_label_ends_in_one_reviewed_pull_request_despite_a_crash_after_the_push(
    github, team, model, listen, author, owner, project, logged, monkeypatch
):
    github.add_issue("No greeting", "Please say hello.", labels=["bug"])
    [number] = github.issues
    listen("github.issues.labeled", "[has_label: {label: bug}]")
    author("type: event, event_name: github.pull_request", "on-pulls")
    team.does = {
        "Write the notes.": [call("read_github_item", number=number), *writes(hello="Hello\n")]
    }

    for _ in range(2):
        deliver("issues", labeled("bug", number=number))
    pick_up()
    run = work(project.runs.get())
    assert (run.status, run.workflow_id) == ("awaiting_review", "notes")
    assert any("Please say hello." in request.text for request in model.requests)
    assert github.branches() == ["trunk"]

    review_run(owner, run, "approved")
    push = publishing._push

    def push_and_die(*arguments):
        push(*arguments)
        raise Death

    with monkeypatch.context() as patch:
        patch.setattr(publishing, "_push", push_and_die)
        with pytest.raises(Death):
            work(run)
    assert (len(github.branches()), github.pulls) == (2, [])
    Run.objects.filter(pk=run.pk).update(claimable_at=timezone.now())  # Its lease runs out.

    assert work(run).status_reason == "pull_request_opened"
    [opened] = github.pulls
    head = opened["head"]["ref"]
    assert github.bare.git("show", f"{head}:hello.txt") == "Hello"
    assert len(github.received("POST .*receive-pack")) == 1
    deliver("pull_request", pull(head=head, number=opened["number"]))
    assert logged() == ["fired", "duplicate", "own_event"]
