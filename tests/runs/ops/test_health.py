from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from runs.checks.trials.actions import run_trial
from runs.checks.trials.jobs import TRIAL
from runs.models import Run
from runs.ops.health import heartbeat
from runs.ops.health.project import examine_project
from runs.ops.health.site import examine_site
from runs.workspace.sandbox import Unconfined
from tests.support.jobs import deliver
from tests.support.model_server import call
from tests.support.runs import configure

pytestmark = pytest.mark.postgresql


def about(subject, findings):
    return next(each for each in findings if each.subject == subject)


def test_the_site_is_for_site_admins_and_a_project_for_its_members(
    api, client, site_admin, owner, viewer, outsider, project, model, check_responses
):
    ours = f"/api/projects/{project.pk}/health"
    assert [api(each).get("/api/health").status_code for each in (site_admin, owner)] == [200, 403]
    assert api(outsider).get(ours).status_code == 404
    assert api(viewer).get(ours).json()["level"] in ("warning", "problem")  # It has no checks.
    client.force_login(viewer)
    assert client.post("/health/").status_code == 403
    assert client.post(f"/projects/{project.pk}/settings/health/").status_code == 403
    assert model.requests == []


def test_a_model_is_missing_or_untried_until_it_is_called(site_admin, request):
    missing = about("Model", examine_site(site_admin))
    assert missing.level == "problem"
    assert "AGENTWEAVER_MODEL" in missing.summary

    request.getfixturevalue("model")
    assert about("Model", examine_site(site_admin)).level == "untested"


def test_workers_are_judged_by_their_heartbeat_and_by_what_waits(site_admin, start):
    def workers():
        return about("Workers", examine_site(site_admin))

    assert (workers().level, "agentweaver serve" in workers().remedy) == ("warning", True)
    heartbeat.beat("runs")
    assert workers().summary == "The jobs cluster is not taking work."
    heartbeat.beat("jobs")
    start()
    assert workers().level == "ok"
    Run.objects.update(claimable_at=timezone.now() - timedelta(minutes=5))
    assert "AGENTWEAVER_MAX_RUNS" in workers().remedy
    heartbeat.stop("runs")
    heartbeat.stop("jobs")
    assert workers().level == "problem"


@pytest.mark.parametrize(
    ("free", "level"), [(10**8, "problem"), (10**9, "warning"), (10**10, "ok")]
)
def test_the_disk_shows_what_is_free_and_what_takes_it(owner, project, monkeypatch, free, level):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=free))
    (project.data_directory / "cache").mkdir(parents=True)
    (project.data_directory / "cache/package").write_bytes(b"x" * 5000)

    disk = about("Disk", examine_project(owner, project))

    assert (disk.level, bool(disk.remedy)) == (level, level != "ok")
    assert "worktrees none" in disk.summary
    assert "package cache none" not in disk.summary


def test_no_sandbox_is_a_warning_with_a_remedy(site_admin, monkeypatch):
    monkeypatch.setattr("runs.ops.health.site.detect", Unconfined)

    sandbox = about("Sandbox", examine_site(site_admin))

    assert (sandbox.level, bool(sandbox.remedy)) == ("warning", True)


def test_a_trial_speaks_only_for_the_commands_and_the_commit_that_it_tried(
    owner, project, checkout
):
    def commands():
        return about("Setup and checks", examine_project(owner, project))

    assert "unverified" in commands().summary
    configure(checkout, checks=["true"])
    assert commands().level == "untested"
    run_trial(owner, project, [], ["true"], without_sandbox=True)
    assert commands().level == "ok"
    checkout.commit({"more.txt": "More\n"})
    assert commands().level == "untested"
    configure(checkout, setup=["false"], checks=["true"])
    assert commands().summary == "The saved commands have not been tried."
    run_trial(owner, project, ["false"], ["true"], without_sandbox=True)
    assert (commands().level, "`false`" in commands().remedy) == ("problem", True)


def test_a_broken_project_is_described_and_breaks_no_page(owner, project, checkout, client):
    def problem(subject):
        assert client.get(f"/projects/{project.pk}/settings/health/").status_code == 200
        found = about(subject, examine_project(owner, project))
        assert (found.level, bool(found.remedy)) == ("problem", True)
        return found.summary

    client.force_login(owner)
    checkout.write({".agentweaver/settings.yml": "checks: [\n"})
    assert "settings.yml" in problem("Settings")
    checkout.git("branch", "--move", "renamed")
    assert "trunk has no commit" in problem("Repository")
    checkout.path.rename(checkout.path.with_name("moved"))
    assert "no git repository" in problem("Repository")


@pytest.mark.slow
def test_a_site_admin_tests_the_model_and_tries_a_project(
    sign_in, site_admin, project, checkout, model
):
    configure(checkout, setup=["echo Ready"], checks=["test -f README.md"])
    model.script(call("report_ready"))
    page = sign_in(site_admin, "/health/")

    page.get_by_role("button", name="Test the model").click()
    expect(page.locator("#findings")).to_contain_text("called the test tool", timeout=60_000)
    page.get_by_role("main").get_by_role("link", name="Notes").click()
    page.get_by_role("button", name="Try setup and checks").click()
    expect(page.locator("#findings")).to_contain_text("A trial is under way")
    deliver(TRIAL)

    expect(page.locator("#findings")).to_contain_text("every check passes", timeout=60_000)
