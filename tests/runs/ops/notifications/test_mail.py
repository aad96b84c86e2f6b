from importlib import import_module

import pytest
from django.apps import apps

from runs.actions import hand_back, take_over
from runs.engine import transitions
from runs.ops.callbacks.models import Notification
from runs.ops.notifications.actions import save_preferences

pytestmark = pytest.mark.postgresql


@pytest.fixture(autouse=True)
def addresses(owner, contributor, viewer, outsider):
    for user in (owner, contributor, viewer, outsider):
        save_preferences(user, email=f"{user}@example.com")


def test_a_review_is_mailed_to_contributors_and_owners_one_by_one(smtp, ask, send_due):
    request = ask("review")
    send_due()

    assert sorted(mail.recipients for mail in smtp.mail) == [
        ["contributor@example.com"],
        ["owner@example.com"],
    ]
    assert smtp.mail[0]["Subject"] == "[Notes] Needs review: Add a greeting"
    assert f"Open it at https://weaver.test/runs/{request.run_id}/" in smtp.mail[0].get_content()


def test_a_childs_approval_names_the_root_the_part_and_the_command(smtp, ask, make_run, send_due):
    child = make_run("Fetch the fonts", parent=make_run("Restyle the site"))
    ask("tool_approval", child, "May I run this?", details={"command": "make <fonts> && ls"})
    send_due()

    [mail] = smtp.mail
    assert mail["Subject"] == "[Notes] Needs approval: Restyle the site"
    lines = mail.get_content().splitlines()
    assert lines[2:5] == [
        "> In the part “Fetch the fonts”:",
        "> May I run this?",
        "> make <fonts> && ls",
    ]
    assert f"Open it at https://weaver.test/runs/{child.pk}/" in lines


def test_text_adds_no_header_and_shows_no_secret(smtp, ask, make_run, send_due, settings):
    settings.AGENTWEAVER_MODEL_API_KEY = "sk-live-12345678"
    run = make_run("Grüße <b>\rBcc: x@example.com\u2028sk-live-12345678")
    ask(run=run, message="Yes?\r\n.\r\nRCPT TO:<x@example.com>")
    send_due()

    [mail] = smtp.mail
    assert (mail.recipients, mail["Bcc"]) == (["owner@example.com"], None)
    subject = mail["Subject"].lstrip()  # It is folded onto the next line.
    assert subject == "[Notes] Needs an answer: Grüße <b> Bcc: x@example.com [secret]"
    assert mail.get_content_type() == "text/plain"
    assert "> RCPT TO:<x@example.com>" in mail.get_content()
    assert "sk-live" not in mail.get_content()


def test_mail_that_the_server_puts_off_is_tried_again(smtp, ask, send_due):
    smtp.replies = ["451 Not now"]
    ask()
    send_due()
    assert (Notification.objects.get().status, smtp.mail) == ("pending", [])

    send_due()
    assert (Notification.objects.get().status, len(smtp.mail)) == ("delivered", 1)


@pytest.mark.parametrize("change", ["answered", "removed", "demoted", "closed", "no address"])
def test_mail_is_dropped_if_it_is_no_longer_due(smtp, ask, make_run, send_due, contributor, change):
    request = ask(run=make_run(created_by=contributor))
    match change:
        case "answered":
            transitions.resume(request.run, request)
        case "removed":
            contributor.memberships.all().delete()
        case "demoted":
            contributor.memberships.update(role=1)
        case "closed":
            contributor.is_active = False
            contributor.save()
        case "no address":
            save_preferences(contributor, email="")
    send_due()

    assert (Notification.objects.get().status, smtp.mail) == ("dropped", [])


def test_one_spent_budget_is_one_mail(smtp, ask, make_run, send_due):
    root = make_run()
    for _ in range(3):
        child = make_run(parent=root, budget_id=root.budget_id)
        ask("budget_exceeded", child, details={"scope": "run"})
    ask("budget_exceeded", make_run("Another"), details={"scope": "run"})
    send_due()

    assert sorted(mail["Subject"] for mail in smtp.mail) == [
        "[Notes] Budget spent: Add a greeting",
        "[Notes] Budget spent: Another",
    ]


def test_nothing_is_queued_without_a_mail_server(ask):
    ask("review")
    assert not Notification.objects.exists()


def test_review_mail_that_was_queued_before_the_upgrade_still_goes(smtp, ask, send_due):
    ask("review")
    Notification.objects.update(channel="", request=None)
    migration = import_module("runs.ops.callbacks.migrations.0003_name_the_waits_of_mail")
    migration.name_the_waits(apps, None)
    send_due()

    assert len(smtp.mail) == 2


def test_a_budgets_mail_goes_while_it_stops_any_run(smtp, ask, make_run, send_due):
    first, _ = (
        ask("budget_exceeded", make_run(title), details={"scope": "project_day"})
        for title in ("First", "Second")
    )
    transitions.resume(first.run, first)
    send_due()

    assert [mail["Subject"] for mail in smtp.mail] == ["[Notes] Budget spent: Second"]


def test_mail_that_a_take_over_dropped_is_sent_after_the_hand_back(smtp, ask, send_due, owner):
    run = ask().run
    take_over(owner, run)
    send_due()
    assert smtp.mail == []

    hand_back(owner, run)
    send_due()

    assert len(smtp.mail) == 1


def test_a_refusal_does_not_put_the_address_in_the_projects_log(smtp, ask, send_due):
    smtp.replies = ["550 owner@example.com is unknown"]
    ask()
    send_due()

    logged = str(Notification.objects.values().get())
    assert ("is unknown" in logged, "owner@example.com" in logged) == (True, False)
