"""Every registered model is either scoped by ProjectAdminMixin or closed to owners."""

import pytest
from django.contrib import admin
from django.contrib.contenttypes.models import ContentType
from django.urls import reverse

from memory.agent_memory.actions import edit_memory, record_memory
from memory.decisions.ledger import record_decision
from projects.admin_access import ProjectAdminMixin
from projects.models import Membership, Project, Role
from projects.people.audit.models import AuditEntry
from projects.squads.actions import cast_starter_squad, edit_charter
from projects.squads.models import Member
from runs.intake.automation.actions import activate
from runs.intake.automation.models import Automation
from runs.models import Event, Run
from tests.support.html_forms import form_values
from tests.support.rows import make_row

ADMINS = admin.site._registry
SCOPED = [model for model, each in ADMINS.items() if isinstance(each, ProjectAdminMixin)]
HIDDEN = "zebra"
INLINES = {"revisions-TOTAL_FORMS": 0, "revisions-INITIAL_FORMS": 0}


def url(model, view, row=None):
    name = f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}"
    return reverse(name, args=[row.pk] if row else [])


@pytest.fixture
def theirs(client, project, owner):
    """Another project, in which our owner is only a contributor."""
    client.force_login(owner)
    other = Project.objects.create(name=f"{HIDDEN} project", origin="blank")
    other.memberships.create(user=owner, role=Role.CONTRIBUTOR)
    return other


@pytest.mark.parametrize("model", SCOPED, ids=lambda model: model._meta.label)
def test_an_owner_reaches_their_own_rows_and_no_others(client, project, theirs, model):
    path = ADMINS[model].project_path
    ours, hidden = make_row(model, project, "own", path), make_row(model, theirs, HIDDEN, path)

    listing, detail = client.get(url(model, "changelist")), client.get(url(model, "change", ours))
    assert ours in listing.context["cl"].queryset
    assert hidden not in listing.context["cl"].queryset
    assert detail.status_code == 200

    pages = [listing, detail, client.get(url(model, "add"), follow=True)]
    for view in ["change", "history", "delete"]:
        pages.append(client.get(url(model, view, hidden)))
        assert pages[-1].status_code in (302, 403)
    for action in ADMINS[model].get_actions(listing.wsgi_request):
        chosen = {"action": action, "_selected_action": hidden.pk, "post": "yes"}
        pages.append(client.post(url(model, "changelist"), chosen))
    pages.append(client.get(url(model, "changelist"), {"q": HIDDEN[1:]}))

    assert not [page.request["PATH_INFO"] for page in pages if HIDDEN in page.text]
    assert model._default_manager.filter(pk=hidden.pk).exists()
    assert not theirs.audit_entries.exclude(action__startswith=HIDDEN).exists()


def test_every_other_model_is_closed_to_an_owner(client, theirs):
    for model in ADMINS.keys() - SCOPED:
        assert client.get(url(model, "changelist")).status_code == 403, model


@pytest.mark.parametrize("model", SCOPED, ids=lambda model: model._meta.label)
def test_no_write_is_left_to_djangos_own_save_or_delete(model):
    methods = {"add": "save_model", "change": "save_model", "delete": "delete_model"}
    for write in ADMINS[model].writes:
        assert getattr(type(ADMINS[model]), methods[write]) != getattr(
            admin.ModelAdmin, methods[write]
        )


@pytest.mark.parametrize("person", ["contributor", "viewer", "outsider"])
def test_only_an_owner_gets_in(client, project, request, person):
    client.force_login(request.getfixturevalue(person))

    assert client.get("/admin/", follow=True).status_code == 403
    assert client.get(url(Run, "changelist"), follow=True).status_code == 403
    assert "Django admin" not in client.get("/").text


def test_the_admin_has_no_sign_in_form_of_its_own(client, project, owner):
    typed = {"username": "owner", "password": "a guess"}
    assert client.post("/admin/login/", typed).url.startswith(reverse("account_login"))
    way_in, _ = client.get("/admin/runs/run/", follow=True).redirect_chain[-1]
    assert way_in == f"{reverse('account_login')}?next=/admin/runs/run/"

    client.force_login(owner)
    assert client.get("/admin/login/").url == "/admin/"


def test_choices_and_autocomplete_offer_no_other_project_and_no_account(client, theirs, outsider):
    def complete(field):
        source = {"app_label": "projects", "model_name": "membership", "field_name": field}
        return client.get(reverse("admin:autocomplete"), source)

    added = {"project": theirs.pk, "username": "outsider", "role": Role.OWNER}
    page = client.post(url(Membership, "add"), added)

    assert [each["text"] for each in complete("project").json()["results"]] == ["Notes"]
    assert complete("user").status_code == 403
    assert HIDDEN not in page.text
    assert theirs.role_of(outsider) is None


def test_the_admin_tells_no_address_of_another_projects_row(client, theirs):
    member = make_row(Member, theirs, HIDDEN)
    kind = ContentType.objects.get_for_model(Member)

    assert client.get(f"/admin/r/{kind.pk}/{member.pk}/").status_code == 404


@pytest.mark.parametrize("model", [Run, Event, AuditEntry])
def test_pins_events_and_the_audit_log_are_read_only_for_everyone(
    client, site_admin, project, model
):
    row = make_row(model, project, "own", ADMINS[model].project_path)
    client.force_login(site_admin)

    for address in [url(model, "add"), url(model, "change", row), url(model, "delete", row)]:
        assert client.post(address, {"post": "yes"}).status_code == 403


def test_a_squad_edit_goes_through_the_actions_and_a_refusal_keeps_the_text(
    client, project, theirs
):
    member = cast_starter_squad(project)[0]
    edit = {"tier": member.tier, "charter": "Write small functions."}

    refused = client.post(url(Member, "change", member), {**edit, "model": "no provider"})
    assert "model" in refused.context["adminform"].form.errors
    assert "Write small functions." in refused.text
    assert not member.changes.exists()

    client.post(url(Member, "change", member), edit)
    assert member.changes.get().description == "Charter edited"
    assert project.audit_entries.get().action == "squad.charter_edited"


def test_saving_a_member_as_shown_edits_no_charter_and_undoes_no_later_edit(
    client, owner, project, theirs
):
    member = cast_starter_squad(project)[0]
    form = form_values(client, url(Member, "change", member))
    shown = {**form, "charter": member.charter.replace("\n", "\r\n"), "tier": "fast"}

    assert client.post(url(Member, "change", member), shown).status_code == 302
    assert not member.changes.filter(description="Charter edited").exists()

    edit_charter(owner, member, "Edited meanwhile.")
    assert "<ins>Edited meanwhile.</ins>" in client.post(url(Member, "change", member), shown).text
    member.refresh_from_db()
    assert (member.tier, member.charter) == ("fast", "Edited meanwhile.")


def test_only_a_real_change_of_role_is_recorded(client, project, theirs, viewer):
    change = url(Membership, "change", project.memberships.get(user=viewer))
    for role in (Role.VIEWER, Role.CONTRIBUTOR):
        client.post(change, {"role": role})

    assert [entry.details for entry in project.audit_entries.all()] == [{"role": "Contributor"}]
    assert project.role_of(viewer) == Role.CONTRIBUTOR


def test_an_owner_stops_the_triggers_of_a_project(client, owner, project, theirs):
    activate(owner, project)

    client.post(
        url(Automation, "changelist"), {"action": "deactivate", "_selected_action": project.pk}
    )

    assert not Automation.objects.get().is_active
    assert project.audit_entries.first().action == "automation.deactivated"


def test_a_run_links_to_its_page(client, project, theirs):
    run = make_row(Run, project, "own")
    assert f'href="{run.get_absolute_url()}"' in client.get(url(Run, "change", run)).text


def test_a_memory_edit_makes_a_revision_and_overwrites_no_later_one(client, owner, project, theirs):
    name = cast_starter_squad(project)[0].name
    memory = record_memory(owner, project, content="First", agent_name=name)
    address = url(type(memory), "change", memory)
    stale = form_values(client, address)
    edit_memory(owner, memory, content="Second")

    client.post(address, stale | {"content": "Stale"})
    client.post(address, form_values(client, address) | {"content": "Third"})

    contents = {revision.snapshot["content"] for revision in memory.revisions.all()}
    assert contents == {"First", "Second", "Third"}


def test_an_owner_revises_a_decision_and_only_a_site_admin_purges_it(
    client, owner, site_admin, project, theirs
):
    decision = record_decision(owner, project, type="scope", title="No GUI", content="None.")
    change, delete = (url(type(decision), view, decision) for view in ["change", "delete"])
    edit = {"title": "No GUI", "content": "Not yet.", "status": "active"}

    client.post(change, edit | INLINES)
    assert client.post(delete, {"post": "yes"}).status_code == 403
    client.force_login(site_admin)
    client.post(delete, {"post": "yes"})

    actions = [entry.action for entry in project.audit_entries.all()]
    assert actions == ["admin.row_deleted", "decision.revised", "decision.recorded"]
