"""However a workflow is copied, the copy does not start the same work a second time."""

import pytest

from tests.support.workflows import notes
from workflows.editor.actions import open_draft, save_draft
from workflows.editor.saving import plan_save
from workflows.library.actions import duplicate_workflow, instantiate_template
from workflows.library.entries import find_workflow
from workflows.library.importing import import_workflow

NIGHTLY = "{type: schedule, cron: '0 2 * * *'}"
BOTH = f"triggers:\n  - {NIGHTLY}\n  - {{type: event, event_name: alert}}\n"


@pytest.fixture
def original(checkout):
    def write(root=BOTH):
        text = "\ufeff" + notes(root=root).replace("\n", "\r\n")
        checkout.write({".agentweaver/workflows/notes.yaml": text})
        return text

    return write


@pytest.mark.parametrize("triggers", [BOTH, f"Trigger: {NIGHTLY}\n"])
def test_a_duplicate_keeps_the_comments_and_not_the_triggers(original, owner, project, triggers):
    original(triggers)
    copy = duplicate_workflow(owner, project, "notes")
    assert (copy.workflow.triggers, "# Shown in lists." in copy.text) == ((), True)
    assert find_workflow(project, "notes").workflow.triggers


def test_an_instance_has_none_of_its_templates_triggers(original, owner, project):
    original(f"template: true\n{BOTH}")
    assert instantiate_template(owner, project, "notes").workflow.triggers == ()


def test_an_import_keeps_its_triggers_unless_it_is_a_copy(owner, project):
    first, warnings = import_workflow(owner, project, notes(root=BOTH))
    assert (len(first.workflow.triggers), warnings) == (2, ())
    second, warnings = import_workflow(owner, project, notes(root=BOTH))
    assert (second.workflow.triggers, [w.code for w in warnings]) == ((), ["triggers_left_out"])


def test_a_draft_saved_under_a_new_id_keeps_only_a_trigger_of_its_own(original, owner, project):
    text = original().replace("id: notes", "id: other").replace("alert", "deploy")
    draft = open_draft(owner, project, workflow_id="notes", text=text)
    plan = plan_save(draft)
    assert not any("cron" in line.text for hunk in plan.hunks for line in hunk)

    saved = save_draft(owner, draft, draft.revision, plan.digest)

    assert [each.event_name for each in saved.workflow.triggers] == ["deploy"]
    assert "# Shown in lists." in saved.text


def test_a_copy_of_an_older_version_has_no_triggers_either(original, owner, project):
    old = original()
    draft = open_draft(owner, project, workflow_id="notes", text=old.replace("id: notes", "id: b"))
    original(f"trigger: {NIGHTLY.replace('2', '3')}\n")

    saved = save_draft(owner, draft, draft.revision, plan_save(draft).digest)
    imported, _ = import_workflow(owner, project, old)

    assert (saved.workflow.triggers, imported.workflow.triggers) == ((), ())
