"""A charter follows its role, and the role keeps its place, through any edit of the page."""

import pytest
from django.urls import reverse

from tests.workflows.blueprints.test_catalog import as_shown
from workflows.blueprints import actions
from workflows.blueprints.catalog import get_blueprint
from workflows.blueprints.definition import Definition, Seat

PLAIN = Seat("writer")
TERSE = Seat("writer", "Terse Writer", charter="Be brief.")
FLORID = Seat("writer", "Florid Writer", charter="Be lavish.")
POET = Seat("poet", "Poet", charter="Scan each line.")


@pytest.mark.parametrize(
    ("before", "typed", "after"),
    [
        ((PLAIN, POET, TERSE), {}, (PLAIN, POET, TERSE)),
        ((TERSE, POET, FLORID), {"role-0-DELETE": "on"}, (POET, FLORID)),
        ((PLAIN, POET, TERSE), {"roles": []}, (POET, TERSE)),
        ((TERSE, POET), {"roles": ["writer"]}, (TERSE, POET, PLAIN)),
        (
            (POET, PLAIN),
            {"role-0-id": "writer"},
            (Seat("writer", "Poet", charter=POET.charter), PLAIN),
        ),
        (
            (POET, PLAIN),
            {"role-0-id": "bard"},
            (Seat("bard", "Poet", charter=POET.charter), PLAIN),
        ),
    ],
    ids=["untouched", "deleted", "unticked", "ticked", "given a taken id", "given a new id"],
)
def test_each_seat_keeps_its_charter_and_its_place(client, owner, before, typed, after):
    blueprint = actions.create_blueprint(owner, Definition("Press", before, ("default",)))
    url = reverse("blueprints:edit", args=[blueprint.id])
    client.force_login(owner)

    saved = client.post(url, as_shown(client.get(url).context["forms"]) | typed)

    assert saved.status_code == 302
    assert get_blueprint(owner, blueprint.id).definition.roster == after
