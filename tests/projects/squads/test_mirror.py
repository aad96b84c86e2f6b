import pytest

from projects.repository.mirror import writing
from projects.squads import actions
from projects.squads.definitions import RoleDefinition

pytestmark = pytest.mark.usefixtures("committing")

NOTE = ".squad/notes/a.md"


@pytest.fixture
def mirror(project):
    def refresh(files):
        writing.refresh(project, "notes", lambda project: files)
        return " ".join(project.mirrored_files.values_list("problem", flat=True)).strip()

    return refresh


def test_the_team_is_mirrored_only_once_someone_changes_it(owner, project, team, checkout):
    actions.set_models(owner, project, pin="ollama:x")
    actions.set_mirror(owner, project, on=True)
    assert checkout.git("status", "--porcelain") == ""

    actions.edit_charter(owner, team["Vega"], "Ship small.")
    assert checkout.read(".squad/agents/vega/charter.md") == "Ship small.\n"
    assert "| Altair | QA Engineer |" in checkout.read(".squad/team.md")
    actions.cast_roster(owner, project, [RoleDefinition.from_catalog("writer")])
    assert not (checkout.path / ".squad/agents/altair").exists()


def test_the_switch_stops_writing_and_catches_up(owner, project, team, checkout):
    actions.set_mirror(owner, project, on=False)
    actions.edit_charter(owner, team["Vega"], "Ship small.")
    assert not (checkout.path / ".squad").exists()
    actions.set_mirror(owner, project, on=True)
    assert checkout.read(".squad/agents/vega/charter.md") == "Ship small.\n"


def test_an_edited_file_is_neither_replaced_nor_removed(mirror, checkout):
    mirror({NOTE: "one"})
    checkout.write({NOTE: "mine"})
    assert "has been edited" in mirror({NOTE: "two"})
    mirror({})
    assert checkout.read(NOTE) == "mine"


def test_someone_elses_file_stays_theirs_even_if_it_matches(mirror, checkout):
    checkout.write({NOTE: "one"})
    mirror({NOTE: "one"})
    assert "not written by Agentweaver" in mirror({NOTE: "two"})
    assert checkout.read(NOTE) == "one"
    (checkout.path / NOTE).unlink()
    assert (mirror({NOTE: "two"}), checkout.read(NOTE)) == ("", "two")


def test_a_file_is_still_ours_after_a_crash_just_past_its_write(mirror, checkout, monkeypatch):
    def write_and_crash(path, content):
        path.write_bytes(content)
        raise RuntimeError

    with monkeypatch.context() as patch:
        patch.setattr(writing, "replace_file", write_and_crash)
        mirror({NOTE: "one"})
    assert (mirror({NOTE: "two"}), checkout.read(NOTE)) == ("", "two")


@pytest.mark.parametrize("path", [".squad/../out.md", "out.md", ".squad//a", ".squad/.git/config"])
def test_a_path_cannot_leave_the_folder(mirror, checkout, path):
    assert "is not a path inside" in mirror({path: "text"})
    assert sorted(each.name for each in checkout.path.iterdir()) == [".git", "README.md"]


@pytest.mark.parametrize("link", [".squad", ".squad/notes", NOTE])
def test_a_link_is_never_followed(mirror, checkout, tmp_path, link):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (checkout.path / link).parent.mkdir(parents=True, exist_ok=True)
    (checkout.path / link).symlink_to(elsewhere)
    assert "symbolic link" in mirror({NOTE: "text"})
    assert list(elsewhere.iterdir()) == []


def test_a_failing_mirror_does_not_fail_the_action(rest, checkout):
    checkout.write({".squad": "a file in the folder's place"})
    assert rest("put", "team/members/Vega/charter", {"content": "Go."}).status_code == 200
    assert all(file["problem"] for file in rest("get", "team/mirror").data["files"])
