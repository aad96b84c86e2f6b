"""Save as Blueprint replaces members' names, and nothing that only looks like one."""

import pytest

from projects.squads import actions as squads
from projects.squads.definitions import RoleDefinition
from tests.support.workflows import notes
from workflows.library.actions import save_workflow

KEPT = [
    "Don't guess, and don\u2019t.",
    "Don\u2019t ask O'Don, Donna or non-Don people.",
    "Mark each finding. Will the tests pass?",
    "- Mark it as done",
    "Read docs/Don/notes, C:\\Don, Don/index and app.Don.",
    "See https://example.com/?by=Don and me@Don.",
    "Set $Don, call Don() and run `git log --author Don`.",
    "```\nimport Don\n```",
    "Don\u0301a and Don_1 stay.",
    "Install it with pip, as in pip install x.",
]
REPLACED = {
    "# Don\nAsk Don's view, then Mark.": "# Poet\nAsk Poet's view, then Critic.",
    "Mark reviews it. Will and Don'll agree.": "Critic reviews it. Judge and Poet'll agree.",
    "Tell Mark the result.": "Tell Critic the result.",
    "Ask Don/Mark, **Don** or (Don).": "Ask Poet/Critic, **Poet** or (Poet).",
    "'Don', `Don` or @Don": "'Poet', `Poet` or @Poet",
    "# pip\nYou are pip. Ask pip, or @pip.": "# Packer\nYou are Packer. Ask Packer, or @Packer.",
}


@pytest.fixture
def saved(api, owner, project):
    def save(text):
        names = {"Don": "Poet", "Mark": "Critic", "Will": "Judge", "pip": "Packer"}
        for name, title in names.items():
            role = RoleDefinition(title.lower(), title, charter=text)
            squads.add_member(owner, project, role, name=name)
        answer = api(owner).post(f"/api/projects/{project.pk}/save-as-blueprint", {"name": "Ours"})
        return answer.json()

    return save


@pytest.mark.parametrize(("text", "wanted"), [*((text, text) for text in KEPT), *REPLACED.items()])
def test_in_a_charter(saved, text, wanted):
    assert saved(text)["bespoke_roles"][0]["charter"] == wanted


def test_in_a_workflow(saved, owner, project):
    save_workflow(owner, project, "notes", "# Don't remove: Don wrote it.\n" + notes())
    assert "# Don't remove: Poet wrote it." in str(saved("Rhyme."))
