from itertools import islice

import pytest
from django.db import IntegrityError

from projects.refusals import Refusal
from projects.squads.actions import cast_starter_squad
from projects.squads.binding import built_in_member, default_member, find_member
from projects.squads.catalog import roles, universes

ROSTER_ROLES = """
    lead-architect frontend-engineer backend-engineer security-engineer devops-engineer qa-engineer
    docs-writer lead-researcher writer editor lead-pm customer-researcher prototype-designer
    product-marketing-manager ux-designer agent-architect prompt-engineer agent-evaluator
    ai-safety-reviewer
"""


@pytest.fixture
def squad(project):
    return {member.role_id: member for member in cast_starter_squad(project)}


def test_the_catalog_has_every_roster_role_and_the_three_built_ins():
    assert {id_ for id_, role in roles().items() if not role.built_in} == set(ROSTER_ROLES.split())
    assert {id_ for id_, role in roles().items() if role.built_in} == {
        "coordinator",
        "scribe",
        "rai",
    }


@pytest.mark.parametrize("role", roles().values(), ids=roles())
def test_a_charter_states_each_duty_and_boundary_and_fits_a_node(role):
    assert role.responsibilities
    assert role.boundaries
    assert all(item in role.charter for item in role.responsibilities + role.boundaries)
    assert len(role.charter) <= 8192


def test_the_starter_squad_is_led_by_a_backend_engineer(project, squad):
    assert [member.role_id for member in project.members.assignable()] == [
        "backend-engineer",
        "qa-engineer",
        "lead-architect",
        "docs-writer",
    ]
    assert default_member(project) == squad["backend-engineer"]
    assert squad["lead-architect"].tier == "deep"
    assert squad["qa-engineer"].charter == roles()["qa-engineer"].charter
    assert built_in_member(project, "rai").name == "Rai"


def test_casting_again_neither_adds_nor_revives_anyone(project, squad):
    project.members.filter(role_id="docs-writer").update(status="retired")
    assert cast_starter_squad(project) == [m for m in squad.values() if m.role_id != "docs-writer"]


def test_a_squad_of_ones_own_gains_only_the_built_ins_even_if_a_name_is_taken(project):
    project.members.create(name="RAI", role_id="writer")
    assert len(cast_starter_squad(project)) == 4
    assert built_in_member(project, "rai").name == "Vega"


def test_names_are_unique_ignoring_case(project, squad):
    with pytest.raises(IntegrityError):
        project.members.create(name="VEGA", role_id="writer")


def test_a_universe_never_runs_out_of_names():
    names = list(islice(universes()["stars"].free_names(["vega"]), 100))
    assert len(set(names)) == 100
    assert "Vega" not in names
    assert "Vega-2" in names


@pytest.mark.parametrize(
    ("agent", "role", "found"),
    [
        ("ALTAIR", "docs-writer", "qa-engineer"),
        ("qa-engineer", "Docs-Writer", "docs-writer"),
        ("QA-Engineer", "review", "qa-engineer"),
        ("nobody", "lead-architect", "lead-architect"),
        ("Rai", "", None),
        ("", "coordinator", None),
        ("", "agent", None),
        ("", "editor", None),
    ],
)
def test_a_node_binds_by_name_then_role_then_agent_as_role(project, squad, agent, role, found):
    assert find_member(project, agent=agent, role=role) == squad.get(found)


def test_retired_members_take_no_work(project, squad):
    project.members.filter(is_built_in=False).update(status="retired")
    assert find_member(project, agent="Vega", role="backend-engineer") is None
    with pytest.raises(Refusal, match="no active squad member"):
        default_member(project)


def test_the_admin_lists_members_and_keeps_a_built_in_active(client, site_admin, squad):
    client.force_login(site_admin)
    assert "Vega" in client.get("/admin/squads/member/").text
    rai = squad["rai"]
    changes = {"role_title": "Rai", "charter": "Be careful.", "tier": "deep", "status": "retired"}
    client.post(f"/admin/squads/member/{rai.pk}/change/", changes)
    rai.refresh_from_db()
    assert (rai.charter, rai.status) == ("Be careful.", "active")
