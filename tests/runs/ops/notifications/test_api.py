import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from projects.people.accounts.actions import create_api_token
from runs.ops.notifications import actions
from runs.ops.notifications.models import Preferences

pytestmark = pytest.mark.postgresql

PATH = "/api/notifications"


def test_a_patch_changes_only_what_it_names_and_only_for_its_sender(api, owner, viewer):
    defaults = api(viewer).get(PATH).json()
    assert defaults == {
        "about": "reviews_and_own",
        "browser": True,
        "email": "",
        "chat_service": "",
        "allow_private": False,
    }
    client = api(owner)
    client.patch(PATH, {"about": "all", "email": "a@example.com"})
    changed = client.patch(PATH, {"browser": False}).json()

    assert changed == defaults | {"about": "all", "email": "a@example.com", "browser": False}
    assert api(viewer).get(PATH).json() == defaults


@pytest.mark.parametrize("bad", [{"email": "a@b.c\nBcc: x"}, {"about": "some"}, {"mail": ""}])
def test_a_bad_patch_saves_nothing(api, owner, bad):
    assert api(owner).patch(PATH, {"browser": False, **bad}).status_code == 400
    assert not Preferences.objects.exists()


def test_a_narrow_token_cannot_read_or_redirect_its_holders_messages(owner, project):
    for narrowing in ({"read_only": True}, {"project": project}):
        secret = create_api_token(owner, "narrow", **narrowing)
        client = APIClient(HTTP_AUTHORIZATION=f"Bearer {secret}")
        answers = [
            *(client.get(PATH), client.patch(PATH, {"email": "a@example.com"})),
            client.put(f"{PATH}/chat", {"chat_url": "nothing://"}),
            *(client.delete(f"{PATH}/chat"), client.post(f"{PATH}/test", {"channel": "email"})),
        ]
        assert {answer.status_code for answer in answers} == {403}


@pytest.mark.whole_runs
def test_a_chat_address_is_set_tested_and_removed(api, owner, site_admin, receiver):
    body = {"chat_url": f"json://127.0.0.1:{receiver.port}/", "allow_private": True}
    assert api(owner).put(f"{PATH}/chat", body).status_code == 403

    client, test = api(site_admin), {"channel": "chat"}
    assert client.put(f"{PATH}/chat", body).json()["chat_service"] == "JSON"
    assert client.post(f"{PATH}/test", test).json() == {"result": "JSON took it."}
    assert b"Notifications work" in receiver.requests[0].body
    assert client.delete(f"{PATH}/chat").status_code == 204
    assert client.post(f"{PATH}/test", test).json()["error"] == "not_set_up"


def test_a_test_mail_says_how_it_went_and_is_limited(api, owner, smtp, monkeypatch):
    monkeypatch.setattr(actions, "TRIALS_A_MINUTE", 2)
    monkeypatch.setattr(actions, "time", type("Clock", (), {"time": lambda: 0}))
    client = api(owner)
    client.patch(PATH, {"email": "a@example.com"})
    smtp.replies = ["550 No such person"]

    refused, sent, limited = (client.post(f"{PATH}/test", {"channel": "email"}) for _ in range(3))
    assert "No such person" in refused.json()["message"]
    assert (refused.status_code, sent.status_code, limited.status_code) == (400, 200, 429)
    assert [mail.recipients for mail in smtp.mail] == [["a@example.com"]]


def test_what_waits_is_listed_for_those_who_can_answer(
    api, ask, make_run, contributor, viewer, outsider
):
    root = make_run()
    request = ask(run=make_run("A part", parent=root))

    [item] = api(contributor).get("/api/needs-you").json()["items"]
    assert (item["request_id"], item["parent_run_id"]) == (str(request.pk), str(root.pk))
    assert api(contributor, read_only=True).get("/api/needs-you").json()["items"] == [item]
    for user in (viewer, outsider):
        assert api(user).get("/api/needs-you").json()["items"] == []


def test_a_run_that_was_taken_over_waits_once_for_that_person_while_they_have_access(
    api, ask, make_run, owner, contributor
):
    def titles(user):
        return [item["title"] for item in api(user).get("/api/needs-you").json()["items"]]

    taken = {"taken_over_at": timezone.now(), "taken_over_by": contributor}
    ask("review", make_run("In review", **taken))
    root = ask("workflow_child_work", make_run("Root", **taken), details={"children": []}).run
    ask("taken_over", make_run("Part", parent=root, **taken))
    assert (titles(contributor), titles(owner)) == (["In review", "Root"], [])

    contributor.memberships.all().delete()
    assert (titles(contributor), titles(owner)) == ([], ["In review", "Root"])
