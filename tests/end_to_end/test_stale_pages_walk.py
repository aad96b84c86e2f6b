"""Every form of the site and of the admin: if it edits what is stored, a stale save is held back.

A new form fails here until it is an ``EditForm``, or is listed as one that replaces nothing.
"""

import re
from urllib.parse import urlsplit

import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import resolve, reverse

from projects.llm.budgets.actions import save_site_budget
from projects.settings.actions import save_host_access, save_review_policy
from projects.web.editing import LOADED, seal, unseal
from tests.support.html_forms import posting_forms
from tests.support.routes import http_routes

pytestmark = pytest.mark.slow

# These start empty, and add something or ask for something.
REPLACE_NOTHING = {
    *("account_change_password", "accounts:list", "accounts:tokens", "invitations:invite"),
    *("automation:trial", "automation:unattended"),
    *("budgets:raise_for_project", "budgets:raise_for_site"),
    *("blueprints:generate", "blueprints:import", "blueprints:save", "generation:new"),
    *("callbacks:settings", "forge:save_token", "providers:save_agent", "tool_servers:list"),
    *("memory:new_decision", "memory:new_memory", "memory:promote", "memory:propose"),
    *("health:relink", "projects:new", "projects:people", "squads:add_member", "squads:cast"),
    *("notifications:connect_chat",),
    *("runs:fork", "runs:new", "runs:review", "runs:steer", "skills:new"),
    *("workflows:duplicate", "workflows:import", "workflows:instantiate", "workflows:run"),
}
WRITE = re.compile(r'(INSERT INTO|UPDATE|DELETE FROM) "(?!accounts_requestcount|django_session)')
SECRET_NAME = re.compile("key|secret|token|password")


@pytest.fixture
def forms(world, owner, client):
    """Each form that has something to fill in, with the address that it posts to."""
    owner.is_superuser = True
    owner.save()
    save_review_policy(owner, world.project, [])
    save_host_access(owner, world.project, direct=False, readable_paths=[])
    save_site_budget(owner, tokens_per_day=10**9)
    client.force_login(owner)
    routes = [route for route in http_routes() if not route.is_rest and not route.is_admin]
    paths = [route.path(world.values_for(route.pattern)) for route in routes]
    for model in admin.site._registry:
        if row := model.objects.first():
            name = f"admin:{model._meta.app_label}_{model._meta.model_name}_change"
            paths.append(reverse(name, args=[row.pk]))
    found = {}
    for path in paths:
        response = client.get(path)
        if response.status_code == 200 and response["Content-Type"].startswith("text/html"):
            for form in posting_forms(response.text):
                if form.controls:
                    found.setdefault(urlsplit(form.action).path or path, form)
    return found


def test_no_form_saves_over_a_change_that_its_page_has_not_shown(forms, client, checkout):
    unguarded = {resolve(at).view_name for at, form in forms.items() if LOADED not in form.values}
    assert unguarded == REPLACE_NOTHING

    for address, form in forms.items():
        for name, control in form.controls.items():
            is_kept = control["tag"] == "textarea" or "data-keep" in control
            assert "data-secret" in control or not (is_kept and SECRET_NAME.search(name)), address
        if LOADED not in form.values:
            continue
        earlier = seal(unseal(form.values[LOADED]) | {"Motto": "Since deleted"})
        files = checkout.git("status", "--porcelain", "--untracked-files=all")
        with CaptureQueriesContext(connection) as queries:
            refused = client.post(address, form.values | {LOADED: earlier})

        assert refused.status_code == 409, address
        assert "Not saved: this was changed" in refused.text, address
        assert "<del>Since deleted</del>" in refused.text, address
        assert [each["sql"] for each in queries if WRITE.match(each["sql"])] == [], address
        assert checkout.git("status", "--porcelain", "--untracked-files=all") == files
        again = [
            each.values.get(LOADED)
            for each in posting_forms(refused.text)
            if (urlsplit(each.action).path or address) == address
        ]
        assert form.values[LOADED] in again, address
