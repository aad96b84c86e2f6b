import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from runs.web.waits import state_of

pytestmark = pytest.mark.postgresql

PAGES = ["/projects/{}/", "/projects/{}/board/"]


@pytest.fixture
def read(client, owner, project):
    client.force_login(owner)
    return lambda path: client.get(path.format(project.pk)).text.partition("<main")[2]


def states_in(html):
    return re.findall(r'<span class="state [^>]*>\s*<svg.*?</svg>([^<]*)', html, re.DOTALL)


@pytest.mark.parametrize(
    ("child", "word"),
    [
        ({}, "Running"),
        ({"asks": "question"}, "Needs an answer"),
        ({"asks": "taken_over"}, "Taken over"),
        ({"asks": "rate_limited", "wake_at": timezone.now()}, "Running"),
        ({"asks": "question", "cancel_requested_at": timezone.now()}, "Running"),
    ],
)
def test_a_parent_shows_its_childs_wait_for_a_person_everywhere(read, make_run, child, word):
    parent = make_run(asks="workflow_child_work")
    make_run(parent=parent, **child)

    assert state_of(parent).word == word
    assert [states_in(read(path)) for path in PAGES] == [[word], [word]]


def test_a_run_in_the_merge_queue_says_so_and_asks_nobody(read, make_run):
    make_run(asks="merge_queued", wake_at=timezone.now())
    assert [states_in(read(path)) for path in PAGES] == [["Queued to merge"]] * 2
    assert "Waiting for you" not in read(PAGES[0])


@pytest.mark.parametrize("path", PAGES)
def test_more_waiting_children_cost_no_more_queries(read, make_run, path):
    def queries_with_one_more():
        make_run(parent=make_run(asks="workflow_child_work"), asks="question")
        with CaptureQueriesContext(connection) as queries:
            read(path)
        return len(queries)

    assert len({queries_with_one_more() for _ in range(3)}) == 1
