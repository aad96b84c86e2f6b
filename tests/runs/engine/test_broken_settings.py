import pytest

from runs.actions import carry_on
from tests.support.runs import configure, path_of, review, work


@pytest.mark.parametrize(
    ("verdict", "then"), [("approved", "merged"), ("request-changes", "awaiting_review")]
)
def test_a_run_waits_for_a_broken_settings_file(in_review, owner, checkout, client, verdict, then):
    checkout.write({".agentweaver/settings.yml": "checks: ["})
    client.force_login(owner)

    run = review(owner, in_review, verdict, feedback="Once more.")
    assert (run.status, run.status_reason) == ("paused", "settings_unusable")
    assert b"Try again" in client.get(run.get_absolute_url()).content

    configure(checkout, max_turns=9)
    carry_on(owner, run, run.pending_request().pk)

    assert work(run).status == then
    assert path_of(run).count(f"review:{verdict}") == 1
