import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.history import add_history, pages_of
from tests.support.runs import review

pytestmark = [pytest.mark.postgresql, pytest.mark.whole_runs]


def test_no_page_makes_more_queries_as_the_project_grows(client, in_review, owner):
    run = review(owner, in_review)
    client.force_login(owner)

    def count(url):
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        return len(queries)

    counts = []
    for runs in (10, 50):
        add_history(run, runs)
        counts.append({name: count(url) for name, url in pages_of(run).items()})
    assert counts[0] == counts[1]
