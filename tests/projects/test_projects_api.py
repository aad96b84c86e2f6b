import pytest

from projects.models import Project, Role

pytestmark = pytest.mark.postgresql


def test_a_project_is_created_read_renamed_and_deleted(api, owner):
    client = api(owner)

    created = client.post("/api/projects", {"name": "Shop", "source_repository": None})
    url = f"/api/projects/{created.json()['project_id']}"

    assert created.status_code == 201
    expected = {"origin": "blank", "owner": "owner", "state": "active", "available": True}
    assert client.get(url).json().items() >= expected.items()
    assert client.patch(url, {"name": "Store"}).json()["name"] == "Store"
    assert client.delete(url).json()["error"] == "confirmation_required"
    assert client.delete(f"{url}?confirm=true").status_code == 204
    assert client.get(url).status_code == 404


def test_a_local_repository_needs_a_site_admin(api, owner, site_admin, checkout):
    body = {"origin": "local", "working_directory": str(checkout.path)}

    assert api(owner).post("/api/projects", body).json()["error"] == "forbidden"
    assert api(site_admin).post("/api/projects", body).json()["default_branch"] == "trunk"


def test_the_github_origin_clones_owner_and_name(api, site_admin, checkout, tmp_path, monkeypatch):
    checkout.git("clone", "--quiet", "--bare", ".", str(tmp_path / "octo" / "notes.git"))
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{tmp_path.as_uri()}/.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://github.com/")

    body = {"origin": "GitHub", "source_repository": "octo/notes"}
    created = api(site_admin).post("/api/projects", body).json()

    assert created["source_repository"] == "https://github.com/octo/notes.git"
    assert (created["name"], created["origin"]) == ("notes", "cloned")


def test_the_demo_origin_is_not_offered(api, owner):
    error = api(owner).post("/api/projects", {"name": "A", "origin": "demo"}).json()

    assert error["message"] == 'origin: "demo" is not one of blank, cloned, github, gitea, local.'


def test_the_list_is_paged_and_holds_only_the_callers_projects(api, project, owner, outsider):
    for name in "AB":
        other = Project.objects.create(name=name, origin=Project.Origin.BLANK)
        other.memberships.create(user=owner, role=Role.VIEWER)

    page = api(owner).get("/api/projects?page=2&page_size=2").json()

    assert [item["name"] for item in page.pop("items")] == ["Notes"]
    assert page == {"page": 2, "page_size": 2, "total_count": 3, "total_pages": 2}
    assert api(outsider).get("/api/projects").json()["items"] == []
    assert api(owner).get("/api/projects?page_size=9999").json()["page_size"] == 100


@pytest.mark.parametrize(
    ("method", "path", "statuses"),
    [
        ("get", "", [200, 200, 200]),
        ("patch", "", [403, 403, 200]),
        ("delete", "?confirm=true", [403, 403, 204]),
        ("post", "/push", [403, 403, 409]),
        ("post", "/first-commit", [403, 409, 409]),
        ("get", "/members", [200, 200, 200]),
        ("post", "/members", [403, 403, 201]),
        ("patch", "/members/viewer", [403, 403, 200]),
        ("delete", "/members/owner", [403, 403, 409]),
    ],
)
def test_each_route_needs_its_role(
    api, project, outsider, viewer, contributor, owner, method, path, statuses
):
    url = f"/api/projects/{project.pk}{path}"
    body = {"username": "outsider", "role": "Contributor"}

    answers = [
        getattr(api(user), method)(url, body).status_code
        for user in [None, outsider, viewer, contributor, owner]
    ]

    assert answers == [401, 404, *statuses]


def test_members_are_listed_with_owners_first(api, project, viewer, contributor):
    items = api(viewer).get(f"/api/projects/{project.pk}/members").json()["items"]

    assert items == [
        {"username": name, "role": name} for name in ["owner", "contributor", "viewer"]
    ]
