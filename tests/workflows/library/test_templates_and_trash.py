import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from tests.support.flows import BUILD, CHECK, SHIP, flow
from tests.support.workflows import notes
from workflows.library.entries import find_workflow

FOLDER = ".agentweaver/workflows"
INPUTS = """\
template: true
inputs:
  - {key: topic, required: true}
  - key: pages  # At most
    type: number
    default: 1
"""


@pytest.fixture
def url(project, checkout):
    checkout.write({f"{FOLDER}/notes.yaml": notes(root=INPUTS)})
    return f"/api/projects/{project.pk}"


def test_an_instance_has_its_values_as_defaults_and_names_its_template(url, api, owner, project):
    body = {"name": "Weekly notes", "inputs": {"pages": 3}}

    made = api(owner).post(f"{url}/workflows/notes/instantiate", body).json()

    entry = find_workflow(project, made["id"])
    instance = entry.workflow
    assert (instance.id, instance.from_template, instance.template) == (
        "weekly-notes",
        "notes",
        False,
    )
    assert [(each.default, each.required) for each in instance.inputs] == [("", True), ("3", False)]
    assert "# At most" in entry.text
    listed = api(owner).get(f"{url}/workflow-templates").json()
    assert [each["id"] for each in listed] == [
        "notes",
        "do",
        "chore",
        "change",
        "feature",
        "bugfix",
    ]


@pytest.mark.parametrize(
    ("key", "body", "code"),
    [
        ("notes", {"inputs": {"pages": "many"}}, "invalid_inputs"),
        ("notes", {"inputs": {"absent": 1}}, "invalid_inputs"),
        ("notes", {"id": "default"}, "workflow_exists"),
        ("notes", {"id": "../up"}, "invalid_workflow_id"),
        ("default", {}, "not_a_template"),
    ],
)
def test_a_bad_instance_leaves_no_file(url, api, owner, checkout, key, body, code):
    assert api(owner).post(f"{url}/workflows/{key}/instantiate", body).json()["error"] == code
    assert [path.name for path in (checkout.path / FOLDER).iterdir()] == ["notes.yaml"]


def test_a_file_hides_the_built_in_template_of_its_id(project, checkout):
    checkout.write({f"{FOLDER}/feature.yaml": notes("feature")})
    assert find_workflow(project, "feature").workflow.name == "Notes"


def test_a_deleted_file_comes_back_byte_for_byte(api, owner, project, checkout):
    url, path = f"/api/projects/{project.pk}", checkout.path / FOLDER / "My notes.yml"
    content = ("\ufeff" + notes().replace("\n", "\r\n")).encode()
    path.parent.mkdir(parents=True)
    path.write_bytes(content)

    api(owner).delete(f"{url}/workflows/notes")
    [deleted] = api(owner).get(f"{url}/deleted-workflows").json()
    assert (path.exists(), deleted["deleted_by"]) == (False, "owner")
    restore = f"{url}/deleted-workflows/{deleted['id']}/restore"
    checkout.write({f"{FOLDER}/rival.yaml": notes()})
    assert api(owner).post(restore).json()["error"] == "workflow_exists"
    (path.parent / "rival.yaml").unlink()

    assert api(owner).post(restore).status_code == 200
    assert (path.read_bytes(), project.deleted_workflows.count()) == (content, 0)


def test_trashing_the_default_asks_first_and_says_what_took_over(client, owner, project, folder):
    def at(name, *args):
        return reverse(f"workflows:{name}", args=[project.pk, *args])

    (folder / "notes.yaml").write_text(notes())
    client.force_login(owner)
    question = "is the default workflow. Without it, the built-in default takes over"
    assert question not in client.get(at("list")).text
    assert question in client.post(at("set_default"), {"workflow_id": "notes"}, follow=True).text

    page = client.post(at("delete", "notes"), follow=True).text

    assert "The default is now default (the built-in)." in page


def test_restoring_never_overwrites_another_file(url, api, owner, project, checkout):
    api(owner).delete(f"{url}/workflows/notes")
    checkout.write({f"{FOLDER}/notes.yaml": notes("other")})

    api(owner).post(f"{url}/deleted-workflows/{project.deleted_workflows.get().pk}/restore")

    assert find_workflow(project, "other").source != find_workflow(project, "notes").source


def test_each_write_needs_its_role(url, api, project, owner, contributor, viewer, outsider):
    def statuses(method, path, body=None, users=(outsider, viewer, contributor)):
        return [getattr(api(user), method)(f"{url}/{path}", body).status_code for user in users]

    assert statuses("post", "workflows/do/instantiate", {}) == [404, 403, 201]
    assert statuses("post", "workflow-imports", {"text": flow(BUILD, CHECK)}) == [404, 403, 201]
    assert statuses("put", "workflows/notes/active", {"active": False}) == [404, 403, 200]
    for key in ("notes", "ours"):
        api(contributor).delete(f"{url}/workflows/{key}")
    first, second = (f"deleted-workflows/{each.pk}" for each in project.deleted_workflows.all())
    assert statuses("get", "deleted-workflows") == [404, 200, 200]
    assert statuses("post", f"{first}/restore") == [404, 403, 200]
    assert statuses("delete", second, users=(outsider, contributor, owner)) == [404, 403, 204]


def test_the_import_page_shows_every_error_and_never_replaces_a_file(url, client, owner, project):
    client.force_login(owner)

    def send(text):
        file = SimpleUploadedFile("mine.json", text.encode())
        return client.post(reverse("workflows:import", args=[project.pk]), {"file": file})

    assert "Line 5: The step &#x27;implement&#x27; writes code" in send(flow(BUILD, SHIP)).text
    assert send(flow(BUILD, CHECK, name="Notes")).url.endswith("/notes-2/")
    assert send(notes()).url.endswith("/notes-3/")


@pytest.mark.slow
def test_a_template_is_used_paused_deleted_and_restored_on_the_page(url, sign_in, owner, project):
    page = sign_in(owner, reverse("workflows:list", args=[project.pk]))
    page.locator("[data-workflow=notes]").get_by_role("link", name="Use template").click()
    page.get_by_label("Name").fill("Daily")
    page.get_by_label("Topic").fill("Weather")
    page.get_by_role("button", name="Create workflow").click()
    page.get_by_role("link", name="Workflows").first.click()

    for choice in ("Deactivate", "Move to trash"):
        page.wait_for_load_state()
        page.get_by_role("button", name="More for Daily").click()
        with page.expect_navigation():
            page.get_by_role("button", name=choice).click()
    page.get_by_role("button", name="Restore").click()

    page.locator("[data-workflow=daily]").get_by_text("Inactive").wait_for()
    assert find_workflow(project, "daily").workflow.inputs[0].default == "Weather"
