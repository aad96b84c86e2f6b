import re
import shutil

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from runs.models import Run
from runs.web.pages import listing
from tests.support.model_server import call
from tests.support.repositories import Checkout
from tests.support.runs import review, work

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def submit(as_user, owner, project, start):
    return lambda **form: as_user(owner).post(reverse("runs:new", args=[project.pk]), form)


def test_starting_a_run_goes_to_its_page(submit):
    response = submit(task="Fix it\r\n\r\nSoon", workflow="bug-fix", model="compatible:other")
    run = Run.objects.get()
    assert response.url == run.get_absolute_url()
    assert (run.task, run.workflow_id) == ("Fix it\n\nSoon", "bug-fix")
    assert run.model == "compatible:other"


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"model": "nonsense"}, "is not a model name"),
        ({"workflow": "gone"}, "has no workflow"),
        ({"workflow": "broken"}, "broken.yaml cannot run"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_the_task(submit, checkout, wrong, cause):
    checkout.write({".agentweaver/workflows/broken.yaml": "id: broken\n"})
    html = submit(task="Mind the </textarea>", **wrong).text
    assert cause in html
    assert "Mind the &lt;/textarea&gt;" in html
    assert not Run.objects.exists()


def test_checks_are_proposed_until_the_first_run(read, project, checkout, start):
    checkout.commit({"Makefile": "test:\n\ttrue\n"})
    assert "make test" in read(project)
    assert reverse("trials:checks", args=[project.pk]) in read(project)
    start()
    assert "make test" not in read(project)
    assert "marked unverified" in read(project)


def test_uncommitted_edits_are_warned_of(read, project, checkout):
    checkout.write({"draft.txt": "Not yet"})
    assert "Uncommitted edits are not included (draft.txt)" in read(project)


def test_an_empty_repository_is_offered_a_first_commit(read, project, tmp_path):
    project.working_directory = str(Checkout.create(tmp_path / "empty").path)
    project.save()
    assert reverse("projects:first_commit", args=[project.pk]) in read(project)


def test_with_no_model_a_site_admin_is_led_to_add_one(read, project, site_admin):
    assert "No model is set up" in read(project)
    assert "Add a model" not in read(project)
    assert "Add a model" in read(project, site_admin)


def test_invalid_settings_are_a_notice(read, project, checkout, submit):
    checkout.write({".agentweaver/settings.yml": "checks: [unclosed\n"})
    assert "settings cannot be used" in read(project)
    assert "My task" in submit(task="My task").text


def test_a_missing_directory_is_a_notice(read, in_review, checkout, submit):
    shutil.rmtree(checkout.path)
    assert "There is no git repository at" in read(in_review.project)
    assert "cannot be read from the repository" in read(in_review)
    assert "My task" in submit(task="My task").text


def test_runs_that_wait_on_a_person_come_first_with_their_question(read, project, start, model):
    model.script(call("ask_question", question="Which <b>colour</b>?"))
    work(start(task="The older run"))
    start(task="The newer run")
    html = read(project)
    assert html.index("The older run") < html.index("The newer run")
    assert "Which &lt;b&gt;colour&lt;/b&gt;?" in html
    assert ">Answer</a>" in html


def test_a_merge_that_no_check_verified_says_so(read, in_review, owner):
    html = read(review(owner, in_review).project)
    assert "Merged</span>" in html
    assert "Unverified</span>" in html


@pytest.mark.postgresql
def test_the_list_is_paged_and_its_queries_do_not_grow(
    as_user, owner, project, start, in_review, monkeypatch
):
    monkeypatch.setattr(listing, "RUNS_PER_PAGE", 4)
    client = as_user(owner)

    def refresh(page):
        with CaptureQueriesContext(connection) as queries:
            url = f"{project.get_absolute_url()}?page={page}"
            html = client.get(url, headers={"HX-Request": "true"}).text
        assert "<form" not in html
        return html.count('id="run-'), len(queries)

    start()
    _, queries = refresh(1)
    for _ in range(4):
        start()
    assert [refresh(1), refresh(2)] == [(4, queries), (2, queries)]


@pytest.mark.postgresql
def test_those_that_wait_come_first_and_each_run_is_on_one_page(
    read, project, start, model, monkeypatch
):
    monkeypatch.setattr(listing, "RUNS_PER_PAGE", 2)
    model.respond_with(call("ask_question", question="Which one?"))
    runs = [start() for _ in range(5)]
    for run in runs[::2]:
        work(run)
    pages = [read(f"{project.get_absolute_url()}?page={number}") for number in (1, 2, 3)]
    shown = re.findall(r'id="run-([-\w]{36})"', "".join(pages))
    assert shown == [str(runs[number].pk) for number in (4, 2, 0, 3, 1)]


def test_the_demo_starts_a_run_that_says_its_model_is_scripted(as_user, owner, read):
    assert as_user(owner).get(reverse("runs:demo")).status_code == 405
    response = as_user(owner).post(reverse("runs:demo"))
    assert "The model in this demo is scripted" in read(response.url)
    assert "Start run" not in read(Run.objects.get().project)
