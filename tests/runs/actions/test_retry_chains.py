import pytest

from projects.refusals import Conflict
from runs.actions import cancel_run, follow_up_run, retry_run
from tests.support.runs import review, work, write

pytestmark = pytest.mark.whole_runs


def cancelled(user, run):
    cancel_run(user, run)
    return work(run)


@pytest.fixture
def tries(start, owner):
    """A cancelled run, two cancelled retries of it, and a retry of the second that is queued."""
    first = cancelled(owner, start())
    sibling, second = (cancelled(owner, retry_run(owner, first)) for _ in range(2))
    return first, sibling, second, retry_run(owner, second)


@pytest.mark.postgresql
def test_no_try_is_retried_once_any_has_merged(tries, model, owner, api, client):
    *earlier, last = tries
    model.script(write("hello.txt", "Hello\n"))
    assert review(owner, work(last)).status == "merged"
    client.force_login(owner)

    for run in earlier:
        answer = api(owner).post(f"/api/runs/{run.pk}/retry")
        assert (answer.status_code, answer.json().get("error")) == (409, "run_not_retryable")
        assert 'id="retry"' not in client.get(run.get_absolute_url()).text

    # A follow-up is another task, though it has the same budget.
    assert cancelled(owner, follow_up_run(owner, last, "And a farewell")).can_be_retried


def test_no_try_is_retried_while_another_is_under_way(tries, owner):
    *earlier, last = tries

    for run in earlier:
        assert not run.can_be_retried
        with pytest.raises(Conflict) as refused:
            retry_run(owner, run)
        assert refused.value.code == "retry_in_progress"

    cancelled(owner, last)
    assert all(run.can_be_retried for run in tries)


def test_no_retry_once_a_follow_up_has_landed_the_work(in_review, owner):
    declined = review(owner, in_review, "declined")
    assert review(owner, work(follow_up_run(owner, declined, "Mend it"))).status == "merged"

    assert not declined.can_be_retried
    with pytest.raises(Conflict, match="has succeeded"):
        retry_run(owner, declined)


@pytest.mark.parametrize(("verdict", "route"), [("declined", "retry"), ("approved", "follow-up")])
def test_work_goes_on_after_its_branch_was_renamed(
    in_review, owner, checkout, project, api, verdict, route
):
    run = review(owner, in_review, verdict)
    checkout.git("branch", "--move", "trunk", "main")
    api(owner).patch(f"/api/projects/{project.pk}", {"default_branch": "main"})

    answer = api(owner).post(f"/api/runs/{run.pk}/{route}", {"prompt": "More"})

    assert answer.status_code == 201
    assert project.runs.get(pk=answer.json()["run_id"]).target_branch == "main"


def test_a_follow_up_and_a_fork_name_a_field_that_they_ignore(in_review, owner, api):
    run = review(owner, in_review, "declined")
    bodies = {"follow-up": {"prompt": "More"}, "fork": {"step_id": run.steps.first().pk}}

    for route, body in bodies.items():
        answer = api(owner).post(f"/api/runs/{run.pk}/{route}", body | {"branch": "release"})
        [warning] = answer.json()["warnings"]
        assert "branch" in warning
