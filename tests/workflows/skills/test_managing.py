import pytest
from django.urls import reverse

from workflows.skills.library import list_skills

TEXT = "---\nname: notes\ndescription: Writes notes.\n---\nBe brief.\n"
FILE = ".agentweaver/skills/notes/SKILL.md"


@pytest.fixture
def url(project):
    return f"/api/projects/{project.pk}/skills"


def test_broken_skills_are_listed_beside_sound_ones(project, checkout, api, viewer, url, client):
    checkout.write({FILE: TEXT, ".agentweaver/skills/bad/skill.md": "---\n[\n---\n"})
    skills = checkout.path / ".agentweaver/skills"
    (skills / "empty").mkdir()
    (skills / "linked").symlink_to(skills / "notes")

    listed = api(viewer).get(url).json()

    assert {each["id"]: each["valid"] for each in listed} == {
        "bad": False,
        "empty": False,
        "linked": False,
        "notes": True,
    }
    assert "symbolic link" in listed[2]["problems"][0]["message"]
    client.force_login(viewer)
    assert b"Writes notes." in client.get(reverse("skills:list", args=[project.pk])).content
    for each in listed:
        assert (
            client.get(reverse("skills:detail", args=[project.pk, each["id"]])).status_code == 200
        )


def test_a_contributor_saves_and_deletes_and_others_cannot(
    api, contributor, viewer, outsider, checkout, url
):
    for user, status in [(outsider, 404), (viewer, 403), (contributor, 200)]:
        assert api(user).put(f"{url}/notes", {"text": TEXT}).status_code == status
    assert checkout.read(FILE) == TEXT
    assert api(outsider).get(f"{url}/notes").status_code == 404
    for user, status in [(outsider, 404), (viewer, 403), (contributor, 204)]:
        assert api(user).delete(f"{url}/notes").status_code == status
    assert api(viewer).get(url).json() == []


@pytest.mark.parametrize(
    ("name", "body", "code"),
    [
        ("Notes", {"text": TEXT}, "invalid_skill_name"),
        ("notes", {"text": "No front matter"}, "skill_invalid"),
        ("notes", {"text": TEXT + "x", "expected_digest": "sha256:old"}, "skill_changed"),
        ("notes", {"text": TEXT + "x", "expected_digest": ""}, "skill_exists"),
    ],
)
def test_a_refused_save_leaves_the_file(api, owner, checkout, url, name, body, code):
    checkout.write({FILE: TEXT})
    assert api(owner).put(f"{url}/{name}", body).json()["error"] == code
    assert checkout.read(FILE) == TEXT


def test_a_skill_with_other_files_is_not_deleted(api, owner, checkout, url):
    checkout.write({FILE: TEXT, ".agentweaver/skills/notes/references/style.md": "Plain."})
    assert api(owner).delete(f"{url}/notes").json()["error"] == "skill_has_files"
    assert api(owner).get(f"{url}/notes").json()["files"] == ["references/style.md"]


def test_the_page_creates_a_skill_and_edits_it(client, contributor, project, checkout):
    client.force_login(contributor)
    fields = {"description": "Use: <b>always</b>", "tags": "a b", "allowed_tools": "Read"}
    new = reverse("skills:new", args=[project.pk])

    page = client.post(new, {"name": "notes", "instructions": "A\r\nB", **fields}, follow=True)

    assert b"&lt;b&gt;always" in page.content
    [skill] = list_skills(project)
    assert (skill.tags, skill.allowed_tools, skill.instructions) == (("a", "b"), ("Read",), "A\nB")
    edit = reverse("skills:edit", args=[project.pk, "notes"])
    refused = client.post(edit, {"text": "What I typed"})
    assert b"no front matter" in refused.content
    assert b"What I typed" in refused.content
    client.post(edit, {"text": TEXT.replace("\n", "\r\n")})
    assert (checkout.path / FILE).read_bytes() == TEXT.encode()
