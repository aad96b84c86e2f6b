import json

import pytest

from projects.models import Project
from tests.support.workflows import notes
from workflows.language import load

STEPS = [{"id": "change", "type": "implement"}, {"id": "test", "type": "check", "check": "default"}]
FLOW = json.dumps({"schema": 1, "name": "upgrade", "steps": STEPS})


@pytest.fixture
def save(agentweaver, tmp_path):
    def invoke(text, *options):
        (file := tmp_path / "source").write_text(text)
        return agentweaver("save", file, *options)

    return invoke


@pytest.fixture
def folder(checkout):
    return checkout.path / ".agentweaver/workflows"


def test_a_flow_is_saved_under_its_own_id_or_another(save, folder):
    assert save(FLOW).output == "Saved upgrade as .agentweaver/workflows/upgrade.yaml.\n"
    assert save(FLOW, "--name", "other").status == 0

    saved = {file.name: load(file.read_text()).workflow.name for file in folder.iterdir()}
    assert saved == {"upgrade.yaml": "upgrade", "other.yaml": "other"}


def test_only_force_replaces_and_the_old_file_goes_to_the_trash(save, folder):
    old = notes(root="triggers: [{type: schedule, interval: daily, time_of_day: '09:00'}]\n")
    assert save(old).status == 0
    [file] = folder.iterdir()

    for refused in (save(f"# New\n{old}"), save(FLOW, "--name", "default")):
        assert (refused.status, "--force" in refused.output) == (1, True)
    assert file.read_text() == old

    for _ in range(2):
        assert save(f"# New\n{old}", "--force").status == 0
    assert [each.read_text() for each in folder.iterdir()] == [f"# New\n{old}"]
    assert bytes(Project.objects.get().deleted_workflows.get().content) == old.encode()


def test_what_cannot_be_saved_is_explained(save, agentweaver, folder):
    outcomes = {
        "has no check set": save(FLOW.replace("default", "absent"), "--force"),
        "starts with a letter or digit": save(FLOW, "--name", "../up", "--force"),
        "Cannot read absent.json": agentweaver("save", "absent.json"),
    }

    for words, outcome in outcomes.items():
        assert outcome.status == 1
        assert words in outcome.output
    assert not folder.exists()
