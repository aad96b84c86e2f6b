"""A connected project delivers the approved tree as one pull request, whatever is drawn."""

import subprocess
import time
from base64 import b64encode
from itertools import pairwise

import pytest
import yaml
from django.core import serializers
from django.utils import timezone

from projects.refusals import Refusal
from projects.repository.forge.actions import connect, disconnect, set_delivery
from projects.repository.forge.remote import Remote
from runs.actions import cancel_run, retry_run, review_run, start_orchestration
from runs.landing.delivery.own_events import is_own_event, run_behind
from runs.models import JournalEntry, Run
from runs.steps.pull_request import publishing
from tests.support.github_server import invalid, refusal
from tests.support.model_server import call, say
from tests.support.runs import path_of, review, work, write
from workflows.library.entries import Entry

pytestmark = pytest.mark.whole_runs

OPENING = "POST .*/pulls$"


class Death(BaseException):
    """Like SIGKILL, nothing in the engine catches it."""


def chain(*nodes, **root):
    """A workflow of an agent, then ``nodes``, then the end."""
    nodes = [{"id": "agent", "type": "prompt"}, *nodes, {"id": "done", "type": "terminal"}]
    edges = [{"from": a["id"], "to": b["id"]} for a, b in pairwise(nodes)]
    document = {"id": "own", "name": "Own", "start": "agent", "nodes": nodes, "edges": edges}
    return Entry.from_text(yaml.safe_dump(document | root), "own.yaml")


def pr(**fields):
    return {"id": "pr", "type": "open_pull_request", **fields}


def wake(run):
    Run.objects.filter(pk=run.pk).update(claimable_at=timezone.now())
    return work(run)


@pytest.fixture
def propose(connected, start, model):
    """A run that has written hello.txt, as far as it gets by itself."""

    def run_to_review(workflow="", content="Hello\n"):
        model.script(write("hello.txt", content), say("Wrote {run_id} a greeting."))
        return work(start(workflow))

    return run_to_review


def test_the_title_and_the_body_take_values_from_the_context(propose, github, owner):
    texts = pr(title="{{ticket}}: greet", body="For {{ ticket }}, from {originating_branch}.")
    entry = chain(texts, inputs=[{"key": "ticket", "default": "OPS-7"}])

    review(owner, propose(entry))

    [pull] = github.pulls
    assert (pull["title"], pull["body"]) == ("OPS-7: greet", "For OPS-7, from trunk.")
    assert not entry.loaded.problems


@pytest.mark.postgresql
def test_the_approved_tree_is_one_commit_on_the_remote_branch_and_nothing_local_moves(
    propose, github, checkout, owner
):
    local = checkout.commit({"private.txt": "Never pushed\n"})
    remote = github.commit({"theirs.txt": "Newer\n"})
    run = propose()
    assert (run.base_commit, github.branches()) == (remote, ["trunk"])

    review(owner, run)

    assert (run.status, run.status_reason) == ("completed", "pull_request_opened")
    assert path_of(run)[-4:] == ["merge:merged", "push-pr", "scribe", "done"]
    assert run.steps.get(kind="merge").status == "not_applicable"
    [pull] = github.pulls
    assert pull["html_url"] in run.status_message
    assert (pull["title"], pull["base"]["ref"]) == ("Add a greeting", "trunk")
    assert "Build & Test: unverified" in pull["body"]
    pushed = github.bare.git("log", "-1", "--format=%T %P", run.worktree_branch)
    assert pushed == f"{run.tree_hash} {remote}"
    assert (checkout.head, github.tip("trunk"), run.landed_commit) == (local, remote, "")


@pytest.mark.slow
def test_landing_opens_the_pull_request_for_a_workflow_that_draws_none(propose, github, owner):
    run = review(owner, propose(chain()))
    assert path_of(run)[-3:] == ["landing:pull-request", "landing:scribe", "done"]
    assert (run.status_reason, len(github.pulls)) == ("pull_request_opened", 1)


def test_a_change_is_pushed_on_top_of_workflow_files_that_have_moved_on(propose, github, owner):
    run = propose()
    tip = github.commit({".github/workflows/ci.yml": "on: push\n"})
    github.guard_workflows()

    assert review(owner, run).status_reason == "pull_request_opened"

    pushed = github.pulls[0]["head"]["sha"]
    assert github.bare.git("rev-parse", f"{pushed}^") == tip
    assert github.bare.git("diff", "--name-only", tip, pushed) == "hello.txt"
    assert tip[:8] in warnings_of(run)


@pytest.mark.parametrize(
    ("path", "named"),
    [("hello.txt", "conflicts in"), (".github/workflows/new.yml", "needs a token")],
)
def test_a_push_that_needs_the_workflows_permission_says_so(
    connected, start, model, github, owner, path, named
):
    model.script(write(path, "Ours\n"))
    run = work(start())
    github.commit({".github/workflows/ci.yml": "on: push\n", "hello.txt": "Theirs\n"})
    github.guard_workflows()

    assert review(owner, run).status_reason == "pull_request_failed"
    assert named in run.steps.get(kind="open-pull-request").output
    assert github.branches() == ["trunk"]


def test_the_authors_commit_message_gives_the_title_and_the_text(propose, model, github, owner):
    run = propose()
    model.script(say("Reworded.\n\n```commit\nGreet visitors\n\nNobody did.\n```"))
    review(owner, review(owner, run, "request-changes", feedback="Say why."))

    opened = github.received(OPENING)[0].json
    assert opened["title"] == "Greet visitors"
    assert opened["body"].startswith("Nobody did.\n\nReworded.\n\n---\n")


def test_a_drawn_step_waits_for_approval_and_fills_in_its_templates(propose, github, owner):
    github.commit({"notes.txt": "Release\n"}, "release")
    title, body = "{outcome_summary}\t{nothing}", "{worktree_branch} from {originating_branch}"
    run = propose(chain(pr(title=title, body=body, base="release", head="x/{run_id}", draft=True)))
    assert (run.status, github.received("receive-pack")) == ("awaiting_review", [])

    review(owner, run)

    assert github.received(OPENING)[0].json == {
        "title": "Wrote {run_id} a greeting. {nothing}",
        "body": f"agentweaver/{run.pk} from trunk",
        "base": "release",
        "head": f"x/{run.pk}",
        "draft": True,
    }
    assert len(github.pulls) == 1


@pytest.fixture
def killed_after(propose, owner, monkeypatch):
    """An approved run whose worker died as that function of ``publishing`` returned."""

    def kill(victim):
        run, real = propose(), getattr(publishing, victim)
        review_run(owner, run, "approved")

        def fatal(*arguments):
            real(*arguments)
            raise Death

        with monkeypatch.context() as patch:
            patch.setattr(publishing, victim, fatal)
            with pytest.raises(Death):
                work(run)
        return run

    return kill


def warnings_of(run):
    return " ".join(each.payload["message"] for each in run.events.filter(type="run.warning"))


def test_a_run_that_is_cancelled_after_a_crash_names_its_pull_request(killed_after, owner):
    cancel_run(owner, run := killed_after("_open"))
    assert wake(run).status_reason == "pull_request_opened"
    assert run.events.get(type="pull_request.opened").payload["url"] in run.status_message


def test_it_names_a_branch_that_was_only_pushed_and_opens_nothing(killed_after, github, owner):
    cancel_run(owner, run := killed_after("_push"))
    assert (wake(run).status, github.received(OPENING)) == ("cancelled", [])
    assert f"was pushed to {run.worktree_branch}" in warnings_of(run)


def test_a_run_that_is_cancelled_in_an_outage_says_what_may_be_there(killed_after, github, owner):
    run = killed_after("_open")
    github.fail("GET .*/pulls", refusal(502, "Bad gateway"), times=2)
    assert wake(run).status_reason == "provider_retry"

    cancel_run(owner, run)

    assert work(run).status == "cancelled"
    assert f"may have been pushed to {run.worktree_branch}" in warnings_of(run)


@pytest.mark.parametrize("victim", ["_push", "_open"])
def test_a_crash_between_the_push_and_the_receipt_gives_one_pull_request(
    killed_after, github, victim
):
    run = killed_after(victim)

    assert wake(run).status_reason == "pull_request_opened"
    assert len(github.received(OPENING)) == len(github.received("POST .*receive-pack")) == 1


def test_a_refusal_fails_the_step_and_the_run_goes_on_to_end_undelivered(
    propose, github, owner, checkout
):
    github.fail(OPENING, invalid(message="Draft pull requests are not supported."))
    run = review(owner, propose())

    assert [s.status for s in run.steps.all()][-3:] == ["failed", "completed", "completed"]
    assert (run.status, run.status_reason) == ("failed", "pull_request_failed")
    assert "Draft pull requests are not supported" in run.status_message
    assert checkout.git("show", f"{run.worktree_branch}:hello.txt") == "Hello"
    assert len(github.received(OPENING)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("workflow", [chain(), chain(pr(title="Drawn"))], ids=["landing", "drawn"])
def test_a_retry_delivers_the_approved_tree_without_redoing_the_work(
    propose, github, owner, model, workflow
):
    github.fail(OPENING, refusal(403, "Not accessible"))
    run = review(owner, propose(workflow))
    approved, calls = run.tree_hash, len(model.requests)

    retried = work(retry_run(owner, run))

    assert (retried.pk, retried.status_reason) == (run.pk, "pull_request_opened")
    assert (len(github.pulls), len(model.requests)) == (1, calls)
    assert github.bare.git("rev-parse", f"{run.worktree_branch}^{{tree}}") == approved


@pytest.mark.slow
@pytest.mark.parametrize("workflow", [chain(), chain(pr())], ids=["landing", "drawn"])
def test_a_retried_delivery_first_passes_a_gate_that_is_now_owed(
    propose, github, project, owner, workflow
):
    set_delivery(owner, project, push_unreviewed=True)
    github.fail(OPENING, refusal(403, "Not accessible"))
    run = propose(workflow)
    set_delivery(owner, project, push_unreviewed=False)

    run = work(retry_run(owner, run))

    assert (run.status, github.pulls) == ("awaiting_review", [])
    assert review(owner, run).status_reason == "pull_request_opened"


def test_a_rate_limit_and_an_outage_park_the_run(propose, github, owner):
    reset = int(time.time()) + 1800
    limit = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset}
    github.fail(OPENING, refusal(403, "API rate limit exceeded", **limit))
    github.fail(OPENING, refusal(502, "Server Error"))

    run = review(owner, propose())
    assert (run.status, run.status_reason) == ("paused", "rate_limited")
    assert run.claimable_at.timestamp() >= reset
    assert wake(run).status_reason == "provider_retry"
    assert wake(run).status_reason == "pull_request_opened"
    assert len(github.pulls) == 1


def test_no_credential_reaches_a_command_line_a_file_or_a_record(
    propose, github, github_app, site_admin, project, owner, home, checkout, monkeypatch, caplog
):
    commands, real = [], subprocess.Popen.__init__

    def watched(self, arguments, *more, **options):
        commands.append(str(arguments))
        real(self, arguments, *more, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", watched)
    caplog.set_level("DEBUG")
    connect(site_admin, project, repository=github.repository)
    token = list(github.tokens)[-1]
    github.fail(OPENING, refusal(403, f"{token} may not"))
    run = review(owner, propose())

    assert "[secret] may not" in run.status_message
    assert github.received("POST .*receive-pack")[0].credential == token
    assert any("'push'" in command for command in commands)
    rows = [
        run,
        *run.events.all(),
        *run.steps.all(),
        *JournalEntry.objects.all(),
        project.connection,
    ]
    files = [path for root in (home, checkout.path) for path in root.rglob("*") if path.is_file()]
    everything = " ".join(
        [*commands, caplog.text, serializers.serialize("json", rows)]
        + [path.read_text(errors="replace") for path in files]
    )
    assert token not in everything
    assert b64encode(f"x-access-token:{token}".encode()).decode() not in everything


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"head": "{originating_branch}"}, "nothing is pushed to a base or default branch"),
        ({"head": "TRUNK", "base": "theirs"}, "nothing is pushed to a base or default branch"),
        ({"head": "refs/heads/trunk"}, "not the name of a branch"),
        ({"head": "a:trunk"}, "not the name of a branch"),
        ({"head": "theirs"}, "commits that this project did not push"),
    ],
)
def test_a_branch_that_is_not_ours_is_never_pushed_to(propose, github, owner, fields, reason):
    github.commit({"theirs.txt": "Theirs\n"}, "theirs")
    run = review(owner, propose(chain(pr(**fields))))
    assert run.status_reason == "pull_request_failed"
    assert reason in run.status_message
    assert github.received("POST .*receive-pack") == []


def test_a_push_loses_to_a_commit_that_arrives_just_before_it(connected, github):
    remote, theirs = Remote(connected), github.commit({"a.txt": "Theirs\n"}, "topic")
    with pytest.raises(Refusal, match="stale info"):
        remote.push(remote.fetch("trunk"), "topic", replacing=None)
    assert github.tip("topic") == theirs


@pytest.mark.slow
def test_a_fixed_head_reuses_its_pull_request_until_someone_else_commits(propose, github, owner):
    review(owner, propose(chain(pr(head="weekly", title="First"))))
    second = review(owner, propose(chain(pr(head="weekly", title="Second")), "Again\n"))
    assert second.status_reason == "pull_request_opened"
    assert [pull["title"] for pull in github.pulls] == ["Second"]
    assert github.bare.git("show", "weekly:hello.txt") == "Again"

    theirs = github.commit({"fix.txt": "By hand\n"}, "weekly")
    third = review(owner, propose(chain(pr(head="weekly")), "Once more\n"))
    assert (third.status_reason, github.tip("weekly")) == ("pull_request_failed", theirs)


@pytest.mark.slow
def test_a_change_after_the_pull_request_is_reviewed_and_updates_it(propose, github, owner, model):
    run = propose(chain(pr(head="topic", title="Drawn"), {"id": "more", "type": "prompt"}))
    model.script(write("more.txt", "More\n"))
    review(owner, run)
    assert run.status == "awaiting_review"
    assert "more.txt" not in github.bare.git("ls-tree", "topic")

    assert review(owner, run).status_reason == "pull_request_opened"
    assert [pull["title"] for pull in github.pulls] == ["Drawn"]
    first = run.delivery.pull_requests.first()
    assert github.bare.git("log", "--format=%T", "trunk..topic").split() == [
        run.tree_hash,
        first.tree_hash,
    ]


@pytest.mark.slow
def test_two_drawn_steps_act_once(propose, github, owner):
    run = review(owner, propose(chain(pr(), pr(id="again"))))
    assert run.steps.get(node_id="again").status == "not_applicable"
    assert len(github.received("POST .*receive-pack")) == len(github.pulls) == 1


@pytest.mark.slow
def test_an_owner_can_leave_the_review_to_github(propose, github, project, owner):
    set_delivery(owner, project, push_unreviewed=True)
    run = propose(chain())
    assert run.status_reason == "pull_request_opened"
    assert "landing:rai:review" in path_of(run)
    assert "No person has reviewed this change." in github.pulls[0]["body"]


@pytest.mark.slow
def test_a_declined_or_empty_change_is_not_pushed(propose, start, github, project, owner):
    set_delivery(owner, project, push_unreviewed=True)
    assert review(owner, propose(), "declined").status == "declined"
    assert work(start(chain(pr()))).status_reason == "no_changes"
    assert propose(chain(land=False)).status_reason == "kept_on_branch"
    assert github.branches() == ["trunk"]


@pytest.mark.slow
def test_a_project_that_merges_pushes_only_for_a_workflow_that_draws_no_merge(
    propose, github, project, owner, checkout
):
    set_delivery(owner, project, delivery="merge")
    merged = review(owner, propose())
    assert (merged.status, checkout.read("hello.txt")) == ("merged", "Hello\n")
    assert github.branches() == ["trunk"]
    assert review(owner, propose(chain(pr()))).status_reason == "pull_request_opened"


@pytest.mark.slow
def test_a_run_that_lost_its_connection_does_not_merge_instead(propose, project, owner, checkout):
    run, before = propose(), checkout.head
    disconnect(owner, project)
    assert review(owner, run).status_reason == "pull_request_failed"
    assert checkout.head == before
    assert retry_run(owner, run).pk != run.pk


@pytest.mark.slow
def test_cancelling_after_the_pull_request_was_opened_says_so(propose, owner, model):
    run = propose(chain(pr(), {"id": "more", "type": "prompt"}))
    model.script(call("ask_question", question="Anything else?"))
    assert review(owner, run).status_reason == "question"
    cancel_run(owner, run)
    assert work(run).status_reason == "pull_request_opened"


def test_a_run_that_cannot_fetch_waits_or_fails_before_any_spend(
    connected, start, github, model, project, checkout
):
    github.fail("info/refs", refusal(429, "Too many requests"))
    run = work(start())
    assert run.status_reason == "rate_limited"
    checkout.git("branch", "local-only")
    project.default_branch = "local-only"
    assert work(start()).status_reason == "branch_not_on_github"
    github.tokens.clear()
    assert wake(run).status_reason == "github_unauthorized"
    assert model.requests == []


@pytest.mark.slow
def test_a_coordinated_run_fetches_before_it_plans(connected, start, github, owner, project):
    remote = github.commit({"theirs.txt": "Newer\n"})
    run = work(start_orchestration(owner, project, "Add a greeting"))
    assert path_of(run)[:2] == ["landing:fetch", "coordinator:outcome"]
    assert run.base_commit == remote
    assert run.events.filter(type="coordinator.started").count() == 1


def test_a_plain_run_that_fetches_announces_no_coordinator(propose):
    run = propose()
    assert path_of(run)[0] == "landing:fetch"
    assert not run.events.filter(type="coordinator.started").exists()


@pytest.mark.slow
def test_the_run_page_and_rest_show_the_pull_request(propose, github, owner, client, api):
    run = review(owner, propose())
    client.force_login(owner)
    page, url = client.get(run.get_absolute_url()).text, github.pulls[0]["html_url"]
    assert f'<a href="{url}" rel="noreferrer">acme/notes#1</a>' in page
    assert "Pull request open" in page
    assert "Merged" not in page
    assert api(owner).get(f"/api/runs/{run.pk}").json()["pull_request_url"] == url


@pytest.mark.postgresql
def test_our_own_events_are_told_from_those_of_people(propose, connected, github, owner):
    run = review(owner, propose(chain(pr(head="topic"))))
    person, [ours] = {"sender": {"login": github.login}}, github.pulls
    fork = {"number": 9, "head": {"ref": "agentweaver/x", "repo": {"id": 1}}}
    for expected, event, payload in [
        (True, "push", {"ref": "refs/heads/agentweaver/any"}),
        (True, "push", {"ref": "refs/heads/topic"}),
        (True, "pull_request", {"action": "opened", "pull_request": ours}),
        (False, "push", {"ref": "refs/heads/trunk"}),
        (False, "pull_request", {"action": "labeled", "pull_request": ours}),
        (False, "pull_request", {"action": "opened", "pull_request": fork}),
        (False, "issues", {"action": "labeled", "issue": {"number": 7}}),
        (False, "push", {"ref": ["odd"], "pull_request": 3}),
    ]:
        assert is_own_event(connected, event, person | payload) is expected, (event, payload)
    assert run_behind(connected, {"issue": {"number": ours["number"]}}) == run
    connected.installation_id, connected.login = 1, github.bot
    assert is_own_event(connected, "issue_comment", {"sender": {"login": github.bot}})


@pytest.mark.postgresql
def test_a_branch_name_that_no_database_can_hold_is_nobodys(connected):
    assert run_behind(connected, {"ref": "refs/heads/\ud800\0"}) is None
