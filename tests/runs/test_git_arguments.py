"""Wherever a URL, a branch or a path comes in, git never gets it where it reads options."""

from itertools import takewhile

import pytest

from projects.actions import change_branch, create_project, push
from projects.refusals import Refusal
from projects.repository.forge.remote import Remote
from projects.repository.git import Git
from runs.actions import start_run
from tests.runs.steps.test_pull_requests import chain, pr
from tests.support.model_server import say
from tests.support.repositories import Checkout
from tests.support.runs import one_step, review, work, write

pytestmark = pytest.mark.whole_runs

OPTION = "--not-an-option"


@pytest.fixture(autouse=True)
def git_never_sees_it_as_an_option(monkeypatch):
    commands, start = [], Git.start

    def noting(git, *arguments):
        commands.append(arguments)
        return start(git, *arguments)

    monkeypatch.setattr(Git, "start", noting)
    yield
    for command in commands:
        options = takewhile(lambda each: each not in ("--", "--end-of-options"), command)
        assert not any(each.startswith(OPTION) for each in options), command


@pytest.mark.parametrize("origin", ["cloned", "github"])
@pytest.mark.parametrize("source", [OPTION, f"{OPTION}:a", f"ssh://{OPTION}/a", f"a@{OPTION}:b"])
def test_a_source_that_looks_like_an_option_is_no_url(api, owner, origin, source):
    body = {"name": "Shop", "origin": origin, "source_repository": source}

    assert api(owner).post("/api/projects", body).json()["error"] == "invalid_git_url"


def test_a_folder_a_repository_and_a_branch_must_be_real(api, site_admin, project, github):
    client, path = api(site_admin), f"/api/projects/{project.pk}"
    local = {"origin": "local", "working_directory": OPTION}
    connection = {"repository": f"{OPTION}/a", "token": github.token}

    assert client.post("/api/projects", local).json()["error"] == "invalid_path"
    assert client.put(f"{path}/github", connection).json()["error"] == "invalid_repository"
    assert client.patch(path, {"default_branch": OPTION}).json()["error"] == "unknown_branch"
    assert client.get(f"{path}/workspace?ref={OPTION}").status_code == 404
    assert client.get(f"{path}/workspace?path={OPTION}").status_code == 404


def test_a_workflow_cannot_name_one_as_its_base():
    assert [error.code for error in one_step(base_branch=OPTION).loaded.errors] == ["invalid_value"]


@pytest.mark.parametrize("field", ["base", "head"])
def test_a_pull_request_cannot_get_one_from_an_input(connected, start, model, owner, field):
    entry = chain(pr(**{field: "{{ name }}"}), inputs=[{"key": "name", "default": OPTION}])
    model.script(write("hello.txt", "Hello\n"), say("Done."))

    run = work(start(entry))
    if run.status == "awaiting_review":
        review(owner, run)

    assert (run.status, run.status_reason) == ("failed", "pull_request_failed")
    assert "is not the name of a branch" in run.status_message


def test_a_branch_of_that_name_on_github_is_pushed_and_fetched(connected, project, checkout):
    remote = Remote(project.connection)

    remote.push(checkout.head, OPTION, replacing=None)

    assert remote.tip(OPTION) == remote.fetch(OPTION) == checkout.head


@pytest.mark.slow
def test_a_clone_with_a_branch_and_a_file_of_that_name_works_to_the_end(
    api, start, site_admin, checkout, model, tmp_path
):
    checkout.git("update-ref", f"refs/heads/{OPTION}", checkout.head)
    origin = Checkout(tmp_path / "origin.git")
    checkout.git("clone", "--bare", ".", str(origin.path))
    clone = create_project(site_admin, name="", origin="cloned", source_repository=str(origin.path))
    with pytest.raises(Refusal, match="not a valid branch name"):
        change_branch(site_admin, clone, OPTION)
    model.script(write(OPTION, "Hello\n"))

    run = work(start_run(site_admin, clone, OPTION, ""))
    read = api(site_admin).get(f"/api/runs/{run.pk}/files/{OPTION}").json()
    review(site_admin, run)
    push(site_admin, clone)

    assert ("+Hello" in read["diff"], run.status) == (True, "merged")
    assert origin.git("show", f"trunk:{OPTION}") == "Hello"
