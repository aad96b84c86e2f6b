"""The mirror writes in the checkout, where a landing stops at uncommitted work."""

import pytest

from memory.decisions.inbox import reject_entry
from memory.mirror.exporting import refresh_mirror
from projects.repository.mirror import writing
from projects.squads.actions import cast_starter_squad
from projects.squads.files import team_files
from projects.squads.models import Squad
from tests.support.memory import decide, propose
from tests.support.model_server import calls
from tests.support.runs import review, work, write

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]

LEDGER = ".squad/decisions.md"
BOUNDARIES = ".agentweaver/context/boundaries.md"
PROPOSAL = ".squad/decisions/inbox/idea.md"
CHARTER = ".squad/agents/vega/charter.md"


@pytest.fixture
def mirrored(owner, project, checkout):
    """The mirror has changed one tracked file, deleted another, and added some of its own."""
    cast_starter_squad(project)
    decide(owner, project)
    entry = propose(owner, project, slug="idea")
    refresh_mirror(project.pk)
    checkout.commit({path: checkout.read(path) for path in (LEDGER, PROPOSAL)})
    decide(owner, project, "A later one.")
    reject_entry(owner, entry)
    refresh_mirror(project.pk)
    Squad.objects.update_or_create(project=project, defaults={"is_customised": True})
    team_files.refresh(project)
    assert [(project.path / path).exists() for path in (CHARTER, PROPOSAL)] == [True, False]


@pytest.mark.parametrize("is_on", [True, False])
def test_the_mirrors_own_changes_give_way(mirrored, start, model, owner, project, checkout, is_on):
    paths = (LEDGER, BOUNDARIES, PROPOSAL, CHARTER, team_files.TEAM_PATH)
    model.script(calls(*(write(path, "Landed\n") for path in paths)))
    writing.switch(owner, project, on=is_on)

    run = review(owner, work(start()))
    refresh_mirror(project.pk)
    team_files.refresh(project)

    assert (run.status, checkout.head) == ("merged", run.landed_commit)
    assert {checkout.read(path) for path in paths} == {"Landed\n"}


def test_a_mirror_file_that_someone_edited_is_their_work(mirrored, start, model, owner, project):
    model.script(calls(write(LEDGER, "Landed\n"), write(CHARTER, "Landed\n")))
    (project.path / LEDGER).write_text("My notes\n")

    run = review(owner, work(start()))

    request = run.pending_request()
    assert (request.kind, CHARTER in request.message) == ("landing_blocked", False)
    assert (project.path / LEDGER).read_text() == "My notes\n"
