import pytest

pytestmark = pytest.mark.usefixtures("check_responses")


@pytest.fixture
def get(api, viewer, project):
    client = api(viewer)
    return lambda route="", **query: client.get(
        f"/api/projects/{project.pk}/workspace{route}", query
    )


def test_folders_are_listed_and_files_are_read(get, checkout):
    checkout.commit({"docs/é *.md": "Hello\n", "docs/logo.png": b"\x89\0"})

    assert get().json()["items"] == [
        {"path": "README.md", "kind": "file", "size": 8},
        {"path": "docs", "kind": "folder", "size": None},
    ]
    page = get(path="docs/", offset=1).json()
    assert ([item["path"] for item in page["items"]], page["total_count"]) == (["docs/é *.md"], 2)
    assert get("/files/docs/é *.md").json()["content"] == "Hello\n"
    logo = get("/files/docs/logo.png").json()
    assert (logo["is_binary"], logo["content"]) == (True, None)


def test_a_run_is_browsed_by_its_branch(get, in_review):
    base, run = get("/refs").json()
    assert (base["ref"], run["run_id"]) == ("trunk", str(in_review.pk))
    assert get("/files/hello.txt").status_code == 404
    assert get("/files/hello.txt", ref=run["ref"]).json()["commit"] == in_review.head_commit


def test_loose_files_and_other_branches_stay_private(get, checkout, api, outsider, project):
    checkout.write({".env": "KEY=1"})
    checkout.git("branch", "private")

    answers = [get("/files/.env"), get("/files/.git/config"), get(ref="private"), get(ref="HEAD")]
    answers += [get(path=path) for path in ("..", "missing", "README.md")]
    answers.append(api(outsider).get(f"/api/projects/{project.pk}/workspace"))
    assert {answer.status_code for answer in answers} == {404}
