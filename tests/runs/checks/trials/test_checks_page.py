import pytest
from django.urls import reverse

from projects.settings.reading import read_settings
from runs.checks.trials.actions import run_trial, start_trial
from runs.checks.trials.jobs import TRIAL
from runs.workspace.sandbox import Unconfined
from tests.support.jobs import deliver

FILE = ".agentweaver/settings.yml"


@pytest.fixture
def url(client, owner, project, checkout):
    checkout.commit({"Makefile": "test:\n\t@echo '<b>all good</b>'\n"})
    client.force_login(owner)
    return reverse("trials:checks", args=[project.pk])


def test_the_page_proposes_commands_until_some_are_saved(client, url, project):
    page = client.get(url).text
    assert all(text in page for text in ("make test", "has a test target", "Not saved yet"))
    page = client.post(url, {"checks": "make lint\r\nmake all\r\n"}, follow=True).text
    assert read_settings(project).default_checks == ("make lint", "make all")
    assert "make test" not in page
    assert "Not saved yet" not in page
    assert "make test" in client.get(url, {"detect": 1}).text


def test_trying_keeps_what_was_typed_and_saves_nothing(client, url, project):
    page = client.post(url, {"checks": "make mine", "try": ""}, follow=True)
    assert page.context["form"].initial["checks"] == ("make mine",)
    assert "Waiting for a worker" in page.text
    assert read_settings(project).default_checks == ()


def test_with_no_sandbox_a_trial_needs_a_yes(client, url, api, owner, project, monkeypatch):
    monkeypatch.setattr("runs.workspace.workspace.detect", Unconfined)
    route, body = f"/api/projects/{project.pk}/trials", {"checks": ["true"]}
    assert api(owner).post(route, body).json()["error"] == "no_sandbox"
    assert "Try without a sandbox" in client.post(url, {"checks": "true", "try": ""}).text
    assert not project.trials.exists()

    client.post(url, {"checks": "true", "try": "without_sandbox"})
    assert project.trials.all().delete()[0] == 1
    assert api(owner).post(route, {**body, "without_sandbox": True}).status_code == 202


def test_a_script_of_several_lines_is_not_split_by_a_save(client, url, project, checkout):
    checkout.write({FILE: "checks:\n  - |\n    cd web\n    make\n"})
    client.post(url, {"setup": "true", "checks": "cd web\nmake"})
    settings = read_settings(project)
    assert (settings.setup, settings.default_checks) == (("true",), ("cd web\nmake",))


def test_output_is_shown_as_text_to_members_only(client, url, owner, viewer, outsider, project):
    trial = run_trial(owner, project, [], ["echo '<b>'"])
    progress = reverse("trials:progress", args=[project.pk, trial.pk])
    client.force_login(viewer)
    fragment = client.get(progress).text
    assert "&lt;b&gt;" in fragment
    assert "<b>" not in fragment
    assert "hx-get" not in fragment
    assert client.post(f"{progress}cancel/").status_code == 403
    client.force_login(outsider)
    assert client.get(progress).status_code == 404


def test_a_trial_of_the_saved_commands_over_rest(
    api, owner, contributor, viewer, outsider, project, checkout
):
    checkout.write({FILE: "checks: [echo no; exit 4]"})
    trials = f"/api/projects/{project.pk}/trials"
    assert [api(user).post(trials).status_code for user in (contributor, outsider)] == [403, 404]
    started = api(owner).post(trials)
    assert (started.status_code, started.json()["status"]) == (202, "queued")
    deliver(TRIAL)
    one = f"{trials}/{started.json()['trial_id']}"
    trial = api(viewer).get(one).json()
    assert trial["status"] == "checks_failed"
    assert (trial["results"][0]["exit_code"], trial["results"][0]["output"]) == (4, "no\n")
    assert api(viewer).get(trials).json()["items"] == [trial]
    assert api(outsider).get(one).status_code == 404
    assert api(owner).post(f"{one}/cancel").json()["error"] == "trial_ended"


def test_the_admin_shows_a_trial(client, site_admin, owner, project):
    trial = start_trial(owner, project, [], ["echo seen"])
    client.force_login(site_admin)
    assert "echo seen" in client.get(f"/admin/trials/trial/{trial.pk}/change/").text


@pytest.mark.slow
def test_an_owner_tries_the_proposal_watches_it_pass_and_saves(sign_in, url, owner, project):
    page = sign_in(owner, url)
    page.get_by_role("button", name="Try on trunk").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_text("Cancelled").wait_for()
    page.get_by_role("button", name="Try on trunk").click()
    page.get_by_text("Waiting for a worker").wait_for()
    page.get_by_label("Setup").fill("true")
    deliver(TRIAL)
    page.get_by_text("Passed", exact=True).wait_for()
    page.locator("#trial summary").click()
    page.get_by_text("<b>all good</b>").wait_for()
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Saved the commands.").wait_for()
    settings = read_settings(project)
    assert (settings.setup, settings.default_checks) == (("true",), ("make test",))
