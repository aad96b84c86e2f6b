import pytest
from django.urls import reverse

from projects.squads.actions import cast_starter_squad
from tests.workflows.sources import MINIMAL
from workflows.editor.actions import open_draft
from workflows.editor.models import Draft


@pytest.fixture
def file(checkout):
    """The workflow `tidy`, as an editor on Windows saves it."""
    path = checkout.path / ".agentweaver/workflows/tidy.yaml"
    path.parent.mkdir(parents=True)
    path.write_bytes(f"\ufeff# Keeps things tidy\n{MINIMAL}".replace("\n", "\r\n").encode())
    return path


@pytest.fixture
def draft(project, contributor, file):
    cast_starter_squad(project)
    return open_draft(contributor, project, workflow_id="tidy")


@pytest.fixture
def do(client, contributor, draft):
    """Posts a gesture as an up-to-date page would."""
    client.force_login(contributor)

    def post(name, **values):
        revision = Draft.objects.get(pk=draft.pk).revision
        url = reverse("editor:gesture", args=[draft.project_id, draft.pk])
        response = client.post(url, {"do": name, "revision": revision, **values})
        draft.refresh_from_db()
        return response

    return post
