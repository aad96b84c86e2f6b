"""Release 0.1.0 kept in one column whether a step is drawn, and which node it stands before."""

import pytest
from django.core.management import call_command
from django.db import connection

pytestmark = [pytest.mark.slow, pytest.mark.postgresql, pytest.mark.django_db(transaction=True)]

# A workflow may call a node of its own "start", or "landing:fetch".
STEPS = [
    ("coordinator:outcome", "start", False, ""),
    ("landing:fetch", "start", False, ""),
    ("landing:fetch", "", True, ""),
    ("landing:checks", "start", False, "start"),
    ("landing:review", "merge", False, "merge"),
    ("merge", "", True, ""),
]


def test_steps_keep_their_meaning_through_the_migration(start):
    run = start()
    for visit, (node_id, _, is_drawn, stands_before) in enumerate(STEPS):
        run.steps.create(
            node_id=node_id, visit=visit, is_drawn=is_drawn, stands_before=stands_before
        )

    call_command("migrate", "runs", "0002", verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute("SELECT node_id, destination FROM runs_step ORDER BY id")
        released = cursor.fetchall()
    call_command("migrate", verbosity=0)

    assert released == [step[:2] for step in STEPS]
    migrated = run.steps.values_list("is_drawn", "stands_before")
    assert list(migrated) == [step[2:] for step in STEPS]
