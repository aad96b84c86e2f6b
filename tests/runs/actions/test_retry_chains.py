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
