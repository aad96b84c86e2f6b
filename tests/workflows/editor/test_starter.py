import pytest

from workflows.editor.actions import open_draft


@pytest.fixture
def draft(project, contributor, file):
    return open_draft(contributor, project)


@pytest.mark.parametrize(
    ("name", "workflow_id"),
    [
        ("Weekly summary", "weekly-summary"),
        ("Résumé", "resume"),
        ("Tidy", "tidy-2"),
        ("Bug fix", "bug-fix-2"),
        ("周报 2", "new-workflow"),
    ],
)
def test_the_first_name_gives_a_free_id(draft, do, name, workflow_id):
    do("set_field", part="workflow", field="name", value=name)
    assert draft.loaded.workflow.id == workflow_id


def test_a_chosen_id_outlasts_a_new_name(draft, do):
    do("set_field", part="workflow", field="id", value="mine")
    do("set_field", part="workflow", field="name", value="Weekly summary")
    assert draft.loaded.workflow.id == "mine"


def test_a_saved_id_outlasts_a_new_name(draft, do):
    do("save", digest=do("review_save").context["reply"].details["plan"].digest)
    do("set_field", part="workflow", field="name", value="Weekly summary")
    assert (draft.name, draft.loaded.workflow.id) == ("Weekly summary", "new-workflow")
