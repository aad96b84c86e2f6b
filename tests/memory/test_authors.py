"""A record names whoever wrote the words that it has now."""

from importlib import import_module

import pytest
from django.apps import apps

from memory.agent_memory.actions import edit_memory
from memory.agent_memory.models import MemoryRevision
from memory.decisions.inbox import merge_entry
from memory.models import Memory
from tests.support.memory import propose, remember

pytestmark = pytest.mark.postgresql


@pytest.fixture
def base(project):
    return f"/api/projects/{project.pk}"


def origin(answer):
    return [answer.json()[key] for key in ("provenance", "author", "run_id")]


def test_an_edit_names_its_editor_and_a_restore_the_first_author(
    api, client, agent, project, contributor, base
):
    vega = agent("Vega")
    memory, rest = remember(vega, project, "Use UTC."), api(contributor)
    route, first = f"{base}/agents/Vega/memory/{memory.pk}", ["run", "Vega", str(vega.run_id)]

    assert origin(rest.put(route, {"importance": "low", "expected_revision": 1})) == first
    edited = rest.put(route, {"content": "Use TAI.", "expected_revision": 2})

    assert origin(edited) == ["human", str(contributor), None]
    client.force_login(contributor)
    assert str(vega.run_id) not in client.get(memory.get_absolute_url()).text
    assert origin(rest.post(f"{route}/restore", {"revision": 1})) == first


def test_so_does_a_decision_and_the_memory_that_carries_it(api, agent, project, owner, base):
    decision = merge_entry(owner, propose(agent("Vega"), project, "learning"))
    route, rest = f"{base}/decisions/{decision.pk}", api(owner)

    def authors():
        return rest.get(route).json()["author"], Memory.objects.get().author

    rest.put(route, {"status": "archived"})
    assert authors() == ("Vega", "Vega")
    rest.put(route, {"content": "Keep state in SQLite."})
    assert authors() == (str(owner), str(owner))
    rest.post(f"{route}/restore", {"revision": 1})
    assert authors() == ("Vega", "Vega")


@pytest.mark.parametrize(
    ("edits", "is_theirs"), [({"content": "Other."}, True), ({"type": "scope"}, False)]
)
def test_promoting_in_other_words_names_the_owner(agent, project, owner, edits, is_theirs):
    decision = merge_entry(owner, propose(agent("Vega"), project), **edits)
    assert (decision.author, decision.entry.author) == (str(owner) if is_theirs else "Vega", "Vega")


def test_the_upgrade_names_the_editors_of_stored_records(agent, project, contributor):
    vega = agent("Vega")
    edited, restored = (remember(vega, project, "Use UTC.") for _ in range(2))
    first = edited.origin
    for memory in (edited, restored):
        edit_memory(contributor, memory, content="Use TAI.")
    edit_memory(contributor, restored, content="Use UTC.")
    Memory.objects.update(**first)
    MemoryRevision.objects.update(origin={})

    import_module("memory.migrations.0003_name_editors").name_editors(apps, None)

    assert Memory.objects.get(pk=edited.pk).origin["author"] == str(contributor)
    assert Memory.objects.get(pk=restored.pk).origin == first
