"""An owner may mend or tighten the rules under a run, and nobody weakens them unseen."""

import pytest

from projects.settings.actions import save_review_policy
from runs.actions import carry_on
from runs.models import Run
from tests.support.runs import configure, one_step, path_of, review, work, write

pytestmark = pytest.mark.whole_runs

CHECK = "test -e a.txt"


@pytest.fixture
def started(start, checkout, model):
    configure(checkout, checks=[CHECK], web={"hosts": ["example.com", "example.net"]})
    model.script(write("a.txt", "a"))
    return start(one_step())


def cautions(run):
    return {c["code"]: c["message"] for c in run.pending_request().details["cautions"]}


def test_the_reviewer_is_told_what_was_weakened_and_is_asked_once(
    started, checkout, owner, project, client
):
    policies = {"sandbox": {"network_enabled": True}, "web": {"hosts": ["example.org"]}}
    configure(checkout, checks=["true '<b>'"], setup=["true"], **policies)
    save_review_policy(owner, project, [])

    said = cautions(work(started))["rules_changed"]

    assert said == (
        "Setup was nothing, and is now `true`. "
        f"The default checks were `{CHECK}`, and are now `true '<b>'`. "
        "Safety review is turned off. Commands may use the network. "
        "Agents may open example.org."
    )
    client.force_login(owner)
    assert "true &#x27;&lt;b&gt;&#x27;`. Safety" in client.get(started.get_absolute_url()).text
    checkout.commit({"other.txt": "Moved"})
    assert review(owner, started).status == "merged"


def test_tightening_applies_and_draws_no_caution(started, checkout, owner):
    policies = {"sandbox": {"shell_enabled": False}, "web": {"hosts": ["example.com"]}}
    configure(checkout, checks=[CHECK, "true"], **policies)

    assert cautions(work(started)) == {}
    assert len(started.proofs.get(kind="checks").commands) == 2


def test_a_tree_that_passed_the_old_checks_lands_on_its_approval(started, checkout, owner):
    work(started)
    configure(checkout, checks=["true"])

    assert review(owner, started).status == "merged"


def test_a_merged_tree_is_not_checked_more_lightly_unseen(started, checkout, owner):
    work(started)
    checkout.commit({"other.txt": "Moved"})
    configure(checkout, checks=[])

    request = review(owner, started).pending_request()

    assert request.kind == "landing_blocked"
    assert f"were `{CHECK}`, and are now nothing." in request.message
    assert not (checkout.path / "a.txt").exists()
    carry_on(owner, started, request.pk)
    assert work(started).status == "merged"
    assert path_of(started).count("landing:review:approved") == 1


def test_a_run_of_an_earlier_release_goes_on(started, checkout, owner):
    Run.objects.update(starting_rules={})
    configure(checkout, checks=["true"])

    assert cautions(work(started)) == {}
    checkout.commit({"other.txt": "Moved"})
    assert review(owner, started).status == "merged"


def test_a_check_that_the_reviewer_saw_pass_is_not_dropped_unseen(started, checkout, owner):
    configure(checkout, checks=[CHECK, "test ! -e other.txt"])
    work(started)
    checkout.commit({"other.txt": "Moved"})
    configure(checkout, checks=[CHECK])

    assert review(owner, started).status_reason == "landing_blocked"
    assert "`test ! -e other.txt`, and are now" in started.pending_request().message


def test_a_set_that_is_put_back_checks_the_merged_tree(run_through, model, checkout, owner):
    checks = {"default": [CHECK], "slow": ["test ! -e other.txt"]}
    configure(checkout, checks=checks)
    model.script(write("a.txt", "a"))
    run = run_through({"id": "write"}, {"id": "slow", "type": "build_test", "checks": "slow"})
    checkout.commit({"other.txt": "Moved"})
    configure(checkout, checks=[CHECK])
    request = review(owner, run).pending_request()

    configure(checkout, checks=checks)
    carry_on(owner, run, request.pk)

    assert "landing:merge:blocked" in path_of(work(run))
    assert not (checkout.path / "a.txt").exists()


def test_a_pull_request_is_cautioned_without_the_commands(
    connected, started, checkout, owner, github
):
    configure(checkout, checks=["PGPASSWORD=hunter2 true"])

    review(owner, work(started))

    [pull] = github.pulls
    assert "Caution: The project's rules changed" in pull["body"]
    assert "hunter2" not in pull["body"]
