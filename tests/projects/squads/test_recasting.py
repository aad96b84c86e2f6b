"""A recast loses nothing that a person wrote, and hands nobody another member's past."""

from dataclasses import replace

import pytest

from memory.agent_memory.models import Memory
from memory.decisions.models import InboxEntry
from projects.refusals import Refusal
from projects.squads import actions
from projects.squads.definitions import RoleDefinition
from tests.support.memory import decide, remember

role = RoleDefinition.from_catalog
POET = RoleDefinition("poet", "Poet", "Writes the verse.", "Scan each line.")


def recast(rest, *role_ids):
    made = rest("post", "casting/proposals", {"mode": "manual", "role_ids": role_ids}).data
    rest("post", f"casting/proposals/{made['proposal_id']}/confirm", {"intent": "replace"})


def test_a_charter_written_when_its_member_was_added_outlasts_a_recast(rest):
    rest("post", "team/members", {"role_id": "poet", "role_title": "Poet", "charter": "Scan it."})

    recast(rest, "editor")

    assert rest("get", "team/members/Sirius").data["status"] == "retired"
    assert rest("get", "team/members/Sirius/charter").data["content"] == "Scan it."


@pytest.mark.parametrize("choice", [{"name": "Jo"}, {"model": "ollama:small"}], ids=str)
def test_a_member_whose_name_or_model_a_person_chose_retires(owner, project, team, choice):
    member = actions.add_member(owner, project, role("writer"), **choice)

    actions.cast_roster(owner, project, [role("editor")])

    assert project.members.get(pk=member.pk).status == "retired"


def test_what_a_new_role_replaced_stays_in_the_history(owner, project, team):
    member = actions.add_member(owner, project, POET)
    actions.update_member(owner, member, role=role("writer"))

    actions.cast_roster(owner, project, [role("editor")])

    recasting = member.changes.get(previous_charter=POET.charter)
    assert POET.summary in recasting.description


@pytest.mark.postgresql
@pytest.mark.parametrize("leave", [remember, decide])
def test_a_member_with_records_in_their_name_retires_and_keeps_it(owner, project, team, leave):
    leave(owner, project, "Use tabs.", agent_name="Vega")

    actions.cast_roster(owner, project, [role("editor")])

    assert project.members.get(name="Vega").status == "retired"
    assert actions.add_member(owner, project, role("writer")).name == "Altair"


def test_the_name_of_a_member_who_was_deleted_with_memory_is_not_given_out(owner, project, team):
    remember(owner, project, "Use tabs.", agent_name="Vega")
    team["Vega"].delete()

    assert actions.add_member(owner, project, role("writer")).name == "Sirius"
    with pytest.raises(Refusal, match="earlier member"):
        actions.add_member(owner, project, role("writer"), name="vega")
    assert Memory.objects.get().agent_name == "Vega"


def test_notes_imported_from_the_repository_wait_for_the_member_they_name(owner, project, team):
    InboxEntry.objects.create(project=project, agent_name="Jo", provenance="legacy", content="Hi")

    assert actions.add_member(owner, project, role("writer"), name="Jo").name == "Jo"


@pytest.mark.parametrize("other", [{"charter": "Rhyme."}, {"title": "Bard"}], ids=str)
def test_holders_of_one_role_keep_their_own_charters_in_any_order(owner, project, team, other):
    second = replace(POET, **other)
    one, two = actions.cast_roster(owner, project, [POET, second])

    assert actions.cast_roster(owner, project, [second, POET]) == [two, one]
    assert actions.cast_roster(owner, project, [replace(POET, tier="deep")]) == [one]
