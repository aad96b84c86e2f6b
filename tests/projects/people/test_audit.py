import pytest
from django.db import transaction

from memory.decisions.ledger import record_decision
from projects import actions
from projects.llm.providers.actions import save_credential
from projects.llm.providers.catalog import PROVIDERS
from projects.models import Project, Role
from projects.people import members
from projects.people.audit.models import AuditEntry
from projects.people.audit.recording import record
from projects.refusals import Refusal
from projects.settings.actions import save_budget, save_commands
from runs.actions import cancel_run, review_run
from runs.intake.automation.actions import activate, issue_webhook
from runs.ops.callbacks.actions import add_endpoint
from runs.ops.callbacks.models import Occasion
from workflows.library.actions import duplicate_workflow

pytestmark = pytest.mark.postgresql


def logged():
    return [(e.actor_name, e.action, e.target) for e in AuditEntry.objects.order_by("pk")]


def test_changes_to_a_project_are_recorded_with_who_made_them(owner, outsider, project):
    membership = members.add_member(owner, project, "outsider", Role.VIEWER)
    members.change_role(owner, membership, Role.CONTRIBUTOR)
    duplicate_workflow(outsider, project, "default", new_id="ours")
    members.remove_member(outsider, membership)
    save_budget(owner, project, tokens_per_run=70_000)
    activate(owner, project)
    record_decision(owner, project, type="scope", title="No GUI", content="None.")

    assert logged() == [
        ("owner", "member.added", "outsider"),
        ("owner", "member.role_changed", "outsider"),
        ("outsider", "workflow.saved", "ours"),
        ("outsider", "member.removed", "outsider"),
        ("owner", "settings.changed", ".agentweaver/settings.yml"),
        ("owner", "automation.activated", ""),
        ("owner", "decision.recorded", "No GUI"),
    ]
    details = AuditEntry.objects.get(action="settings.changed").details
    assert details == {"budget.tokens_per_run": "70000"}


def test_a_runs_start_review_and_cancel_are_recorded(owner, contributor, in_review):
    review_run(contributor, in_review, "approved")
    cancel_run(owner, in_review)

    assert [entry[:2] for entry in logged() if entry[1].startswith("run.")] == [
        ("owner", "run.started"),
        ("contributor", "run.approved"),
        ("owner", "run.cancelled"),
    ]
    assert AuditEntry.objects.get(action="run.approved").details["tree"] == in_review.tree_hash


def test_a_refused_or_undone_change_leaves_no_entry(owner, project):
    with pytest.raises(Refusal):
        actions.update_project(owner, project, name="Journal", default_branch="gone")
    with transaction.atomic():
        activate(owner, project)
        transaction.set_rollback(True)

    assert logged() == []


def test_no_secret_reaches_the_log(client, site_admin, project):
    key = "sk-test-4f9a7c1e55"
    save_credential(site_admin, PROVIDERS["openai"], key=key, base_url="")
    duplicate_workflow(site_admin, project, "default", new_id="ours")
    _, webhook_secret = issue_webhook(site_admin, project, "ours")
    _, signing_secret = add_endpoint(
        site_admin,
        project,
        url="http://127.0.0.1:9/T0KEN",
        events=[Occasion.values[0]],
        allow_private=True,
    )
    save_commands(site_admin, project, ["login --password Hunter2"], [])
    record(site_admin, "run.started", project, f"{'x' * 290} {key}")
    client.post("/accounts/login/", {"login": "Typed-in-the-wrong-box", "password": "x"})

    stored = str(list(AuditEntry.objects.values()))
    secrets = [key[:7], webhook_secret, signing_secret, "T0KEN", "Hunter2", "wrong-box"]
    assert not [secret for secret in secrets if secret in stored]


def test_sign_ins_and_failures_are_recorded(client, owner):
    client.post("/accounts/login/", {"login": "Owner", "password": "wrong"})
    client.post("/accounts/login/", {"login": "owner", "password": "correct horse"})

    assert logged() == [
        ("", "account.sign_in_failed", "owner"),
        ("owner", "account.signed_in", "owner"),
    ]
    assert AuditEntry.objects.first().details == {"method": "password", "address": "127.0.0.1"}


def test_an_entry_outlives_its_author_and_its_project(client, site_admin, owner, project):
    actions.delete_project(owner, project)
    owner.delete()
    client.force_login(site_admin)

    page = client.get("/audit/", {"actor": "owner"}).text
    assert "Project deleted" in page
    assert "in Notes (deleted)" in page


def test_an_owner_pages_and_filters_their_own_log(client, owner, project):
    other = Project.objects.create(name="Other")
    record("Zebra", "zebra.fed", other)
    record(owner, "member.added", project, "<b>ada</b>", role="Viewer", invited_by="Zoë")
    for number in range(50):
        record("Vega", "decision.recorded", project, f"Rule {number}")
    client.force_login(owner)

    def shown(**query):
        page = client.get(f"/projects/{project.pk}/settings/audit/", query)
        assert "Zebra" not in page.text
        assert "<b>ada" not in page.text
        return len(page.context["page"])

    assert (shown(), shown(page=2)) == (50, 1)
    assert shown(actor="owner") == shown(action="member.added") == shown(q="ADA viewer") == 1
    assert shown(q="owner member added") == shown(q="Zoë") == 1
    assert shown(until="2001-01-01") == shown(since="not a date") == 0
    assert shown(since="2001-01-01", until="9999-12-31") == 50


@pytest.mark.parametrize(
    ("person", "status"), [("owner", 200), ("contributor", 403), ("viewer", 403), ("outsider", 404)]
)
def test_only_owners_and_site_admins_read_a_log(client, project, request, person, status):
    client.force_login(request.getfixturevalue(person))

    assert client.get(f"/projects/{project.pk}/settings/audit/").status_code == status
    assert client.get("/audit/").status_code == 403
