import pytest
from django.db import transaction

from projects.squads.actions import cast_starter_squad


@pytest.fixture
def team(project):
    """The starter squad by name: Vega, Altair, Rigel and Mira, and the built-ins."""
    return {member.name: member for member in cast_starter_squad(project)}


@pytest.fixture
def committing(monkeypatch):
    """A test's transaction never commits, so run at once what waits for that."""
    monkeypatch.setattr(transaction, "on_commit", lambda callback: callback())


@pytest.fixture
def lineup(project):
    return lambda: [(member.name, member.role_id) for member in project.members.assignable()]


@pytest.fixture
def rest(api, owner, project, team):
    """``rest("post", "team/members", {...})`` calls a route of the project as its owner."""
    client = api(owner)
    return lambda method, path, body=None: getattr(client, method)(
        f"/api/projects/{project.pk}/{path}", body
    )
