import json
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from projects.web.editing import LOADED
from workflows.blueprints import actions
from workflows.blueprints.catalog import get_blueprint, list_blueprints

BUILT_IN = "/api/blueprints/blueprint-content-authoring"


def as_shown(forms):
    """What a browser would send for the edit page as it stands."""
    formsets = [forms.bespoke_roles, forms.own_workflows]
    parts = [forms.outline, forms.review, forms.sandbox, *formsets[0], *formsets[1]]
    fields = [field for form in [*parts, *(f.management_form for f in formsets)] for field in form]
    values = {field.html_name: field.value() for field in fields if field.value() is not None}
    return values | {LOADED: forms.outline.loaded_token}


@pytest.fixture
def signed_in(client, owner):
    client.force_login(owner)
    return client


def test_a_built_in_is_read_only_and_its_fork_is_independent(api, site_admin):
    client = api(site_admin)
    original = client.get(BUILT_IN).json()
    edit = {"blueprint": {**original, "roster": ["writer"]}, "expected_version": 1}

    assert client.put(BUILT_IN, edit).json()["error"] == "blueprint_built_in"
    assert client.delete(BUILT_IN).json()["error"] == "blueprint_built_in"
    fork = f"/api/blueprints/{client.post(f'{BUILT_IN}/fork').json()['id']}"
    assert client.put(fork, edit).json()["version"] == 2
    assert client.get(BUILT_IN).json() == original
    assert client.get(f"{fork}/versions/1").json()["roster"] == original["roster"]
    assert client.delete(fork).status_code == 204
    assert len(client.get("/api/blueprints").json()["blueprints"]) == 5


@pytest.mark.postgresql
def test_a_stale_edit_is_refused(api, owner, blueprint, document):
    def rename(name):
        body = {"blueprint": {**document, "name": name}, "expected_version": 1}
        return api(owner).put(f"/api/blueprints/{blueprint.id}", body)

    assert [rename(name).status_code for name in ("First", "Second", "First")] == [200, 409, 200]
    assert get_blueprint(owner, blueprint.id).version == 2


def test_a_blueprint_is_private_until_shared_and_its_history_stays_so(
    api, owner, outsider, blueprint
):
    url, theirs = f"/api/blueprints/{blueprint.id}", api(outsider)
    actions.edit_blueprint(
        owner, blueprint, replace(blueprint.definition, name="B"), base_version=1
    )
    use = {"name": "New", "blueprint_id": blueprint.id}

    assert {theirs.get(url).status_code, theirs.post(f"{url}/fork").status_code} == {404}
    assert theirs.post("/api/projects", use).json()["error"] == "blueprint_not_found"
    assert len(list_blueprints(outsider)) == 5

    api(owner).patch(url, {"is_shared": True})

    assert theirs.get(url).json()["name"] == "B"
    assert theirs.get(f"{url}/versions/1").status_code == 404
    assert theirs.get(f"{url}/versions").json()["versions"] == []
    assert theirs.delete(url).status_code == theirs.patch(url, {"is_shared": 0}).status_code == 403


def test_validating_names_errors_and_saves_nothing(api, owner, document):
    def validate(**change):
        return api(owner).post("/api/blueprints/validate", {"blueprint": document | change}).json()

    assert validate()["valid"]
    assert "'nobody'" in validate(roster=["nobody"])["errors"][0]
    assert len(list_blueprints(owner)) == 5


def test_saving_the_form_untouched_changes_nothing(signed_in, owner, blueprint):
    url = reverse("blueprints:edit", args=[blueprint.id])

    assert signed_in.post(url, as_shown(signed_in.get(url).context["forms"])).status_code == 302
    assert get_blueprint(owner, blueprint.id).version == 1


def test_a_stale_form_keeps_what_was_typed_and_then_both_versions(signed_in, owner, blueprint):
    url = reverse("blueprints:edit", args=[blueprint.id])
    typed = as_shown(signed_in.get(url).context["forms"])
    signed_in.post(url, typed | {"name": "Theirs"})

    refused = signed_in.post(url, typed | {"name": "Mine"})
    signed_in.post(url, as_shown(refused.context["forms"]))

    assert refused.status_code == 409
    names = [get_blueprint(owner, blueprint.id, n).definition.name for n in (1, 2, 3)]
    assert names == ["Archive", "Theirs", "Mine"]


def test_a_stale_form_can_be_saved_again_after_a_role_was_added(signed_in, owner, blueprint):
    url = reverse("blueprints:edit", args=[blueprint.id])
    typed = as_shown(signed_in.get(url).context["forms"])
    row = f"role-{typed['role-INITIAL_FORMS']}"
    added = {f"{row}-{name}": "cook" for name in ("id", "title", "charter")}
    assert signed_in.post(url, typed | added).status_code == 302

    refused = signed_in.post(url, typed | {"name": "Mine"})
    assert "<ins>charter: cook</ins>" in refused.text
    assert signed_in.post(url, as_shown(refused.context["forms"])).status_code == 302


def test_a_form_with_broken_yaml_comes_back_with_it(signed_in, blueprint):
    url = reverse("blueprints:edit", args=[blueprint.id])
    typed = as_shown(signed_in.get(url).context["forms"]) | {"workflow-1-yaml": "id: half-done"}

    page = signed_in.post(url, typed).text

    assert "In the workflow &#x27;half-done&#x27;: Line 1" in page
    assert "id: half-done</textarea>" in page


def test_an_import_shows_its_loosening_and_exports_again(signed_in, owner, document):
    document |= {"name": "<b>Open</b>", "sandbox": {"network_enabled": True}}
    file = SimpleUploadedFile("b.json", json.dumps(document).encode())

    page = signed_in.post(reverse("blueprints:import"), {"file": file}, follow=True).text

    assert "Commands may use the network." in page
    assert "<b>" not in page
    imported = list_blueprints(owner)[-1].id
    exported = signed_in.get(reverse("blueprints:export", args=[imported])).json()
    assert exported["sandbox"] == {"network_enabled": True}
    typed = {"origin": "blank", "name": "New", "blueprint": imported}
    assert "Commands may use the network." in signed_in.post(reverse("projects:new"), typed).text
    accepted = signed_in.post(reverse("projects:new"), typed | {"accepted": "network_enabled"})
    assert accepted.status_code == 302


def test_the_pages_of_a_private_blueprint_do_not_exist_for_others(client, outsider, blueprint):
    client.force_login(outsider)

    for method, name in [("get", "detail"), ("get", "edit"), ("get", "export"), ("post", "fork")]:
        url = reverse(f"blueprints:{name}", args=[blueprint.id])
        assert getattr(client, method)(url).status_code == 404
