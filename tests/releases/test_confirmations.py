"""An upgrade does not stop a cloned project's automation until an owner confirms it all again."""

from projects.models import Project
from runs.intake.automation.consent import needs_consent
from runs.intake.automation.models import Consent
from tests.releases.snapshots import HERE
from workflows.language import load

STORED = "sha256:59a5b2976f383289dbc9d59eecf9f2f81ff629e4bd3197200e8dabddc009525f"
"""The file's version before triggers had ``overlap``. Projects store these: never update it."""


def test_an_unchanged_workflow_keeps_its_confirmation_when_the_language_grows(project):
    text = (HERE / "confirmed.yaml").read_text()
    project.origin = Project.Origin.CLONED
    Consent.objects.create(project=project, workflow_id="confirmed", version=STORED)

    assert not needs_consent(project, load(text).workflow)
    assert needs_consent(project, load(text.replace("Paris", "Paris, overlap: queue")).workflow)
