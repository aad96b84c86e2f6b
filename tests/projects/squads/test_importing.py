import pytest

from projects.refusals import Refusal
from projects.squads import actions, casting
from projects.squads.definitions import RoleDefinition, roster_of
from projects.squads.files import importing, team_files
from projects.squads.models import Squad

TEAM = """\
# Our team

## Coordinator

| Name | Role | Notes |
|---|---|---|
| Squad | Coordinator | Routes work |

## Members

| Name | Role | Charter | Status |
|---|---|---|---|
| **Ishmael** | Backend Dev | `.squad/agents/ishmael/charter.md` | ✅ Active |
| Starbuck | Navigator | [charter](agents/starbuck/charter.md) | active |
| Ahab | Lead | | Retired |
| Scribe | Session Logger | | 📋 Silent |
<!-- | Pip | Tester | | Active | -->
"""
CHARTER = ".squad/agents/ishmael/charter.md"


@pytest.mark.parametrize(
    "text",
    [
        TEAM,
        "\ufeff" + TEAM.replace("\n", "\r\n"),
        TEAM.replace("| Name | Role |", "| NAME  |  role |"),
        TEAM.replace("## Members", "### Active team"),
    ],
)
def test_a_roster_is_read_however_it_was_saved(project, checkout, text):
    checkout.write({".squad/team.md": text, CHARTER: "Mind the log.\r\n"})
    seats, warnings = importing.read_roster(project)
    assert [(seat.name, seat.role.id) for seat in seats] == [
        ("Ishmael", "backend-engineer"),
        ("Starbuck", "navigator"),
    ]
    assert seats[0].role.charter == "Mind the log.\n"
    assert warnings[0] == "Left out, as they are no longer active: Ahab."
    assert ["Starbuck has a stock charter" in warning for warning in warnings[1:]] == [True]


def test_an_offered_roster_reaches_nobody_until_it_is_confirmed(
    rest, client, owner, project, checkout, lineup, committing
):
    checkout.commit({".squad/team.md": TEAM, CHARTER: "Mind the log.\n"})
    client.force_login(owner)
    assert "Review the roster" in client.get(project.get_absolute_url()).text
    proposal = casting.cast(owner, project, "import")
    assert not rest("get", "team").data["roster_on_offer"]
    assert not project.members.filter(charter__contains="Mind the log").exists()

    casting.confirm(owner, proposal, "replace")
    assert lineup() == [("Ishmael", "backend-engineer"), ("Starbuck", "navigator")]
    actions.edit_charter(owner, project.members.get(name="Ishmael"), "Mind the sea.")
    assert (checkout.read(".squad/team.md"), checkout.read(CHARTER)) == (TEAM, "Mind the log.\n")


def test_our_own_mirror_reads_back_as_the_same_roles(owner, project, team, checkout):
    odd = RoleDefinition("a_b", "R&D | *lead* <b>", "", "Explore.\n", "fast")
    actions.add_member(owner, project, odd, name="Zoë O'Hara")
    assert Squad.of(project).is_customised
    checkout.write(team_files.render(project))
    seats, warnings = importing.read_roster(project)
    assert ([seat.role for seat in seats], warnings) == (roster_of(project), [])


def test_a_charter_behind_a_link_is_not_read(project, checkout, tmp_path):
    (tmp_path / "private").write_text("private text")
    checkout.write({".squad/team.md": TEAM, ".squad/agents/ishmael/notes": ""})
    (checkout.path / CHARTER).symlink_to(tmp_path / "private")
    seats, warnings = importing.read_roster(project)
    assert "private text" not in str(seats)
    assert "symbolic link" in warnings[1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("# Team\n", "no active member"), (TEAM.encode("utf-16"), "UTF-8"), ("x" * 70_000, "64 KiB")],
    ids=["empty", "utf-16", "huge"],
)
def test_an_unusable_file_is_refused_with_the_cause(project, checkout, content, cause):
    checkout.write({".squad/team.md": content})
    with pytest.raises(Refusal, match=cause):
        importing.read_roster(project)
