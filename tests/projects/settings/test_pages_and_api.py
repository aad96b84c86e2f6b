import pytest
from django.urls import reverse

from projects.refusals import Refusal
from projects.settings.actions import save_web_policy
from projects.settings.reading import host_access, inspect_settings, read_settings, review_policy
from projects.settings.schema import WebPolicy

FILE = ".agentweaver/settings.yml"
PAGES = ["budgets:project", "policies:sandbox", "policies:web", "policies:review", "trials:checks"]
EDITABLE = ["settings/commands", "settings/budget", "sandbox-policy", "web-policy", "review-policy"]
BUDGET = {"tokens_per_run": 1234, "max_turns": 80, "command_timeout_seconds": 60}
BUDGET |= {"tokens_per_day": 9999, "max_stalled_turns": 10}


@pytest.fixture
def visit(client, project):
    def visit_as(user, name, data=None):
        client.force_login(user)
        url = reverse(name, args=[project.pk])
        return client.get(url) if data is None else client.post(url, data, follow=True)

    return visit_as


@pytest.mark.parametrize("name", PAGES)
def test_members_read_a_page_and_only_owners_post(
    visit, name, owner, contributor, viewer, outsider
):
    assert ">Save<" in visit(owner, name).text
    assert visit(viewer, name).status_code == 200
    assert ">Save<" not in visit(contributor, name).text
    assert visit(contributor, name, {}).status_code == 403
    assert visit(outsider, name).status_code == visit(outsider, name, {}).status_code == 404


@pytest.mark.parametrize("route", [*EDITABLE, "host-access", "settings", "settings/proposal"])
def test_members_read_over_rest(api, project, route, viewer, outsider):
    url = f"/api/projects/{project.pk}/{route}"
    assert [api(user).get(url).status_code for user in (viewer, outsider, None)] == [200, 404, 401]


@pytest.mark.parametrize("route", EDITABLE)
def test_only_owners_write_over_rest(api, project, route, owner, contributor, outsider):
    url = f"/api/projects/{project.pk}/{route}"
    body = api(owner).get(url).json()
    answers = [api(user).patch(url, body).status_code for user in (owner, contributor, outsider)]
    assert answers == [200, 403, 404]
    assert not (project.path / FILE).exists()


def test_the_web_is_off_until_an_owner_names_a_host(visit, api, owner, project):
    url = f"/api/projects/{project.pk}/web-policy"
    assert api(owner).get(url).json() == {"hosts": [], "any_public_host": False}

    refused = visit(owner, "policies:web", {"hosts": "https://example.com/"})
    visit(owner, "policies:web", {"hosts": "Docs.Example.com\r\n*.example.org\r\n"})
    api(owner).patch(url, {"any_public_host": True})

    assert "turn on any_public_host" in refused.text
    assert read_settings(project).web == WebPolicy(("docs.example.com", "*.example.org"), True)


def test_a_cloned_file_opens_the_web_only_once_it_is_confirmed(owner, project, checkout):
    project.origin = project.Origin.CLONED
    save_web_policy(owner, project, hosts=["example.com"])
    assert read_settings(project).web.hosts == ("example.com",)

    checkout.write({FILE: "web: {any_public_host: true}\n"})

    with pytest.raises(Refusal, match="No owner has confirmed"):
        read_settings(project)


def test_the_forms_save(visit, owner, project):
    visit(owner, "budgets:project", BUDGET)
    patterns = {"destructive_command_patterns": "deploy\r\n\r\nprod \r\n", "max_output_bytes": 2048}
    visit(owner, "policies:sandbox", {"network_enabled": "on", **patterns})
    visit(owner, "policies:review", {"rubberduck": "on"})
    settings = read_settings(project)
    assert (settings.budget.tokens_per_run, settings.command_timeout_seconds) == (1234, 60)
    assert (settings.sandbox.network_enabled, settings.sandbox.shell_enabled) == (True, False)
    assert settings.sandbox.destructive_command_patterns == ("deploy", "prod")
    assert review_policy(project).gates == ("rubberduck",)


def test_a_refused_value_is_shown_at_its_field_with_the_rest_kept(visit, owner):
    page = visit(owner, "budgets:project", {**BUDGET, "command_timeout_seconds": 5000})
    assert "1800" in page.context["form"].errors["command_timeout_seconds"][0]
    assert 'value="1234"' in page.text


def test_a_broken_file_is_explained_in_place_of_the_form(visit, owner, checkout):
    checkout.write({FILE: "\nmax_turns: many"})
    for page in (visit(owner, "budgets:project"), visit(owner, "budgets:project", BUDGET)):
        assert "settings.yml, line 2" in page.text
        assert "tokens_per_run" not in page.text


def test_an_owner_reads_a_clones_file_as_text_and_confirms_it(
    visit, owner, contributor, project, checkout
):
    project.origin = "cloned"
    project.save()
    checkout.write({FILE: "setup: [echo <b>]\n<i>: 1\n"})
    page = visit(owner, "budgets:project").text
    assert "echo &lt;b&gt;" in page
    assert "<i>" not in page
    digest = {"digest": inspect_settings(project).digest}
    assert visit(contributor, "policies:confirm", digest).status_code == 403
    assert "Confirm this version" not in visit(owner, "policies:confirm", digest).text
    assert read_settings(project).setup == ("echo <b>",)


def test_confirming_over_rest_names_the_version(api, owner, project, checkout):
    project.origin = "cloned"
    project.save()
    checkout.write({FILE: "setup: [a]\ncolour: x\n"})
    rest, url = api(owner), f"/api/projects/{project.pk}/settings"
    file = rest.get(url).json()
    assert (file["confirmed"], file["setup"], file["warnings"][0]["line"]) == (False, ["a"], 2)
    assert rest.post(f"{url}/confirm", {"digest": "old"}).json()["error"] == "settings_changed"
    rest.post(f"{url}/confirm", {"digest": file["digest"]})
    assert rest.get(url).json()["confirmed"]


def test_a_patch_changes_only_what_it_names(api, owner, project):
    rest, url = api(owner), f"/api/projects/{project.pk}/settings/budget"
    rest.patch(url, {"usd_per_run": 2.5})
    assert rest.patch(url, {"max_turns": 9}).json() == {
        "tokens_per_run": 5_000_000,
        "usd_per_run": 2.5,
        "tokens_per_day": 50_000_000,
        "usd_per_day": None,
        "max_stalled_turns": 10,
        "fallback_model": None,
        "max_turns": 9,
        "command_timeout_seconds": 600,
    }
    assert rest.patch(url, {"max_turns": 0}).json()["error"] == "invalid_setting"
    assert rest.patch(url, {"usd_per_run": "1e999999999"}).status_code == 400
    assert "max_turn:" in rest.patch(url, {"max_turn": 3}).json()["message"]


def test_an_owner_cannot_turn_off_the_sandbox(api, visit, owner, site_admin, project):
    base = f"/api/projects/{project.pk}"
    assert api(owner).patch(f"{base}/sandbox-policy", {"direct": True}).status_code == 400
    assert api(owner).patch(f"{base}/host-access", {"direct": True}).status_code == 403
    assert visit(owner, "policies:host", {"direct": "on"}).status_code == 403
    assert not host_access(project).direct
    visit(site_admin, "policies:host", {"direct": "on"})
    assert host_access(project).direct


def test_hosts_and_credentials_are_saved_from_the_page(
    visit, owner, site_admin, project, monkeypatch
):
    monkeypatch.setenv("NPM_TOKEN", "Made-Up-1234")
    policy = {"allowed_hosts": "*.A.test\r\nb.test:8443", "max_output_bytes": 2048}
    visit(owner, "policies:sandbox", policy)
    visit(site_admin, "policies:host", {"setup_credentials": "NPM_TOKEN"})

    assert read_settings(project).sandbox.allowed_hosts == ("*.a.test", "b.test:8443")
    assert host_access(project).setup_credentials == ("NPM_TOKEN",)
    refused = visit(owner, "policies:sandbox", policy | {"allowed_hosts": "https://b.test"})
    assert "no https:// or path" in refused.text


def test_the_admin_holds_paths_to_the_same_rule(client, site_admin, project, tmp_path):
    client.force_login(site_admin)
    url = "/admin/policies/hostgrant/add/"
    assert (
        "absolute path that"
        in client.post(url, {"project": project.pk, "readable_paths": "x"}).text
    )
    client.post(url, {"project": project.pk, "readable_paths": str(tmp_path)})
    assert host_access(project).readable_paths == (tmp_path,)
    for model in ("hostgrant", "reviewrule", "confirmation"):
        assert client.get(f"/admin/policies/{model}/").status_code == 200


def test_an_owner_turns_run_records_on_and_off(visit, owner, contributor, project, checkout):
    assert visit(contributor, "policies:review", {"run_records": "on"}).status_code == 403

    page = visit(owner, "policies:review", {"rai": "on", "run_records": "on"})
    assert read_settings(project).run_records
    assert page.context["form"]["run_records"].value()

    visit(owner, "policies:review", {"rai": "on"})
    assert not read_settings(project).run_records

    checkout.write({FILE: "run_records: ["})
    assert "run_records" not in visit(owner, "policies:review", {"rubberduck": "on"}).text
    assert review_policy(project).gates == ("rubberduck",)
