"""A `.squad/` as other tools leave it: all of it arrives, or the proposal says what did not."""

import pytest

from memory.mirror.importing import import_inbox
from memory.models import InboxEntry
from projects.squads import casting
from projects.squads.files import importing
from projects.squads.models import MAX_CHARTER_LENGTH

INBOX = ".squad/decisions/inbox"
TEAM = """\
# Squad Team

## Members

| Name | Role | Charter | Status |
|---|---|---|---|
| Ahab | 🏗️ Lead & Architect | [charter](.squad/agents/ahab/charter.md) | ✅ Active |
| 🔧 Flask (he/him) | 👨‍💻 Core .NET Developer | — | ✅ Active |
| Stubb | 🧪 QA & Testing Lead | `.squad/agents/Stubb/charter.md` | ✅ Active |
| Pip | E2E Test Engineer | | ✅ Active |
| Ralph | 🔄 Work Monitor | — | 🔄 Monitor |
| @copilot | Coding Agent | — | 🤖 |

## Models

| Name | Role | Model |
|---|---|---|
| Ahab | Lead | large |

## Alumni

| Name | Role |
|---|---|
| Bulkington | Helmsman |
"""
LONG_CHARTER = "# Ahab\n\n" + "- Keep the course.\n" * 500
SQUAD = {
    ".squad/team.md": TEAM,
    ".squad/agents/ahab/charter.md": LONG_CHARTER,
    ".squad/agents/flask/charter.md": "Build it.\n",
    ".squad/agents/Stubb/charter.md": "Test it.\n",
    ".squad/agents/pip/charter.md": "Click it.\n",
    f"{INBOX}/stubb-seeds.md": "# Decision: Seed the tests\n\n**Author:** Stubb (QA)\n\nUse 42.\n",
    f"{INBOX}/copilot-directive-1.md": (
        "### 2026-03-23T10:08:00Z: User directive\r\n**What:** No npx.\r\n**Why:** It confuses.\r\n"
    ),
}


@pytest.fixture
def proposed(owner, project, checkout):
    def proposed(**more):
        checkout.write(SQUAD | more)
        return casting.cast(owner, project, "import")

    return proposed


def test_members_charters_and_notes_all_arrive(proposed, owner, project):
    proposal = proposed()
    assert "2 notes" in proposal.rationale
    assert not InboxEntry.objects.exists()

    casting.confirm(owner, proposal, "replace")

    assert list(project.members.assignable().values_list("name", "role_id", "charter")) == [
        ("Ahab", "lead-architect", LONG_CHARTER),
        ("Flask", "core-net-developer", "Build it.\n"),
        ("Stubb", "qa-engineer", "Test it.\n"),
        ("Pip", "e2e-test-engineer", "Click it.\n"),
    ]
    assert set(InboxEntry.objects.pending().values_list("agent_name", "type", "title")) == {
        ("Stubb", "technical", "Seed the tests"),
        ("", "process", "User directive"),
    }
    assert "**Why:** It confuses." in InboxEntry.objects.get(type="process").content
    assert import_inbox(owner, project).known == 2


def test_the_proposal_names_whatever_does_not_arrive(proposed):
    more = {
        ".squad/agents/pip/charter.md": "Click it.\n" * 4000,
        ".squad/agents/pip/history.md": "Learned a lot.",
        ".squad/agents/fedallah/charter.md": "Stay below.",
        ".squad/decisions.md": "# Decisions",
        f"{INBOX}/scan.md": b"\xff\xd8",
    }
    proposal = proposed(**more)

    said = "\n".join(proposal.warnings)
    for named in ("Ralph", "@copilot", "Bulkington", "fedallah", "history.md", "decisions.md"):
        assert named in said
    assert "scan.md is not taken. It is not UTF-8" in said
    assert "The charter of Pip has 40,000 characters" in said
    charter = casting.seats_of(proposal)[-1].role.charter
    assert charter == "Click it.\n" * (MAX_CHARTER_LENGTH // 10)


@pytest.mark.parametrize(
    ("row", "name", "title"),
    [
        ("| Ahab | " + "Very " * 30 + "|", "Ahab", ("Very " * 20).strip()),
        ("| Ahab | 設計者 |", "Ahab", "設計者"),
        ("| Ahab | |", "Ahab", "Team member"),
        ("| ??? | Oracle |", "", "Oracle"),
    ],
    ids=["long", "no-ascii", "empty", "no-name"],
)
def test_no_title_or_name_costs_a_member_their_place(project, checkout, row, name, title):
    checkout.write({".squad/team.md": f"| Agent | Role |\n|-|-|\n{row}\n"})
    [seat], _ = importing.read_roster(project)
    assert (seat.name, seat.role.title) == (name, title)


def test_a_long_note_arrives_in_parts(owner, project, checkout):
    paragraphs = [f"Finding {number}. " + "word " * 100 + "end." for number in range(20)]
    checkout.write({f"{INBOX}/audit.md": "\n\n".join(["# Audit", *paragraphs])})

    entries = import_inbox(owner, project).entries

    assert [entry.title for entry in entries] == [f"Audit ({n} of 3)" for n in (1, 2, 3)]
    assert "\n\n".join(entry.content for entry in entries) == "\n\n".join(paragraphs)
    assert import_inbox(owner, project).entries == []


def test_the_owner_says_whose_steps_a_member_takes(proposed, client, owner, project):
    proposal = proposed()
    client.force_login(owner)
    page = client.get(proposal.get_absolute_url())
    assert '<select name="form-1-id"' in page.text
    rows = page.context["rows"]
    data = {f.html_name: f.value() or "" for form in [rows.management_form, *rows] for f in form}

    chosen = {"form-1-id": "backend-engineer", "universe": "stars", "intent": "replace"}
    client.post(proposal.get_absolute_url(), data | {"form-MIN_NUM_FORMS": 0} | chosen)

    flask = project.members.get(name="Flask")
    assert (flask.role_id, flask.charter) == ("backend-engineer", "Build it.\n")
