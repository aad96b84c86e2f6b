"""What is peculiar to GitHub: where the results of CI are, and who may read them."""

import pytest

from projects.repository.forge.connecting import establish, forge_of
from projects.repository.forge.errors import ForgeError
from tests.support.github_server import Answer, refusal

COMMIT = "a" * 40


@pytest.fixture
def reach(github, owner):
    def reach(**permissions):
        token = github.issue_token(**permissions)
        return forge_of(establish(owner, "github", github.address, token))

    return reach


@pytest.mark.parametrize("lacking", [{}, {"checks": None}])
def test_a_jobs_last_run_counts_with_or_without_the_right_to_read_checks(github, reach, lacking):
    for name, conclusion in [
        *(("again", "failure"), ("again", "success"), ("cancelled", "cancelled")),
        *(("running", None), ("skipped", "skipped"), ("slow", "timed_out")),
    ]:
        github.run_job(COMMIT, name, conclusion, f"Log of {name}")
    github.run_job("b" * 40, "elsewhere", "failure")
    ours = reach(**lacking)
    checks = {check.name: check for check in ours.checks(COMMIT)}

    assert {name: check.state for name, check in checks.items()} == {
        **dict.fromkeys(["again", "cancelled", "skipped"], "passed"),
        "running": "pending",
        "slow": "failed",
    }
    assert ours.log_of(checks["slow"]).endswith(" Log of slow\n")
    ours.checks(COMMIT)
    assert [request.status for request in github.requests].count(403) == len(lacking)


def test_another_apps_check_has_a_summary_and_no_log(github, reach):
    output = {"title": "2 problems", "summary": "In a.py.", "text": None}
    github.run_job(COMMIT, "scan", "failure").update(app={"id": 9, "slug": "scan"}, output=output)
    ours = reach()
    [check] = ours.checks(COMMIT)
    assert (check.summary, ours.log_of(check)) == ("2 problems\nIn a.py.", "")


def test_a_log_that_has_expired_is_empty(github, reach):
    github.fail_job(COMMIT, "tests", "Failed.")
    github.fail("/logs", refusal(410, "Gone"))
    ours = reach()
    assert ours.log_of(*ours.checks(COMMIT)) == ""


def test_a_credential_that_sees_no_ci_is_told_what_it_needs(github, reach):
    ours = reach(checks=None, actions=None)
    with pytest.raises(ForgeError, match="needs Actions, Checks and Commit statuses"):
        ours.checks(COMMIT)
    github.report(COMMIT, "failure")
    assert [check.state for check in ours.checks(COMMIT)] == ["failed"]


@pytest.mark.parametrize("odd", [[5], [{}], [{"draft": False, "published_at": "soon"}]])
def test_an_answer_of_the_wrong_shape_is_a_refusal(github, reach, odd):
    ours = reach()
    github.fail("/releases|/pulls", Answer(200, odd), times=2)
    for read in (ours.open_pulls, lambda: ours.releases(ours.connection.verified_at)):
        with pytest.raises(ForgeError, match="did not answer as GitHub's API does"):
            read()
