from datetime import timedelta

import pytest
from django.utils import timezone

from runs.models import PendingRequest
from runs.ops.notifications.actions import save_preferences

pytestmark = pytest.mark.postgresql


@pytest.fixture
def notices(client):
    def titles_for(user):
        client.force_login(user)
        return [each["title"] for each in client.get("/needs-you/notices/").json()["notices"]]

    return titles_for


def test_the_count_costs_one_query_beyond_the_sign_in(
    client, owner, ask, django_assert_num_queries
):
    for _ in range(3):
        ask()
    client.force_login(owner)
    with django_assert_num_queries(3):
        assert client.get("/needs-you/count/").json()["count"] == 3


def test_a_browser_hears_what_mail_would(notices, ask, owner, contributor, viewer, outsider):
    ask()
    ask("review")
    question, review = (f"[Notes] Needs {what}: Add a greeting" for what in ("an answer", "review"))

    assert (notices(owner), notices(contributor)) == ([question, review], [review])
    assert notices(viewer) == notices(outsider) == []
    save_preferences(owner, browser=False)
    assert notices(owner) == []


def test_a_browser_hears_once_of_a_budget_and_not_of_old_waits(notices, ask, owner):
    ask()
    PendingRequest.objects.update(created_at=timezone.now() - timedelta(hours=1))
    for _ in range(3):
        ask("budget_exceeded", details={"scope": "project_day"})

    assert notices(owner) == ["[Notes] Budget spent: Add a greeting"]
