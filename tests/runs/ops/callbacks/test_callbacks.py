import hashlib
import hmac
import json
from base64 import b64decode, b64encode
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import transaction
from django.urls import reverse

from projects.jobs.models import QueuedTask
from runs.engine import transitions
from runs.engine.routing.moves import Ending
from runs.models import Run
from runs.ops.callbacks import sending
from runs.ops.callbacks.actions import add_endpoint
from runs.ops.callbacks.models import Endpoint, Notification, Occasion
from tests.support.jobs import deliver, make_due
from tests.support.runs import review, work, write

pytestmark = pytest.mark.postgresql


def send_queued():
    deliver(sending.SEND)


def send_again():
    make_due()
    send_queued()
    return Notification.objects.get()


@pytest.fixture
def hook(project, site_admin, receiver):
    options = {"url": receiver.url, "events": Occasion.values, "allow_private": True}
    endpoint, secret = add_endpoint(site_admin, project, **options)
    return SimpleNamespace(endpoint=endpoint, secret=secret)


@pytest.fixture
def run(project):
    return Run.objects.create(project=project, task="Fix <b> & co\r\nBcc: someone")


def fail(run):
    transitions.end(run, Ending(Run.Status.FAILED, "setup_failed", "It broke."))


def test_a_run_reports_its_review_and_its_success_signed(
    hook, receiver, start, model, owner, settings
):
    settings.AGENTWEAVER_PUBLIC_URL = "https://weaver.test"
    model.script(write("hello.txt", "Hello\n"))
    run = review(owner, work(start()))
    send_queued()
    send_queued()

    asked, ended = (json.loads(request.body) for request in receiver.requests)
    assert (asked["type"], ended["type"]) == ("run.needs_review", "run.succeeded")
    assert ended["data"]["run"]["landed_commit"] == run.landed_commit
    assert asked["data"]["run"]["url"] == f"https://weaver.test{run.get_absolute_url()}"
    for request in receiver.requests:
        signed = "{webhook-id}.{webhook-timestamp}.".format_map(request.headers).encode()
        mac = hmac.new(b64decode(hook.secret[6:]), signed + request.body, hashlib.sha256)
        assert request.headers["webhook-signature"] == "v1," + b64encode(mac.digest()).decode()


def test_a_workflows_success_and_error_addresses_hear_only_of_its_own_runs(
    project, site_admin, receiver, api, client
):
    body = {"workflow_id": "bug-fix", "allow_private": True}
    path = f"/api/projects/{project.pk}/callbacks"
    made = api(site_admin).post(
        path, {**body, "url": f"{receiver.url}/error", "events": ["run.failed"]}
    )
    assert made.json()["workflow_id"] == "bug-fix"
    client.force_login(site_admin)
    page = reverse("callbacks:settings", args=[project.pk])
    assert '"bug-fix" selected' in client.get(page, {"workflow_id": "bug-fix"}).text
    client.post(page, {**body, "url": f"{receiver.url}/success", "events": ["run.succeeded"]})

    for workflow_id in ("default", "", "bug-fix"):
        for status in (Run.Status.FAILED, Run.Status.COMPLETED):
            run = Run.objects.create(project=project, task="Fix", workflow_id=workflow_id)
            transitions.end(run, Ending(status, "ended", "It ended."))
    send_queued()

    sent = {each.path.split("/")[-1]: json.loads(each.body) for each in receiver.requests}
    assert len(receiver.requests) == 2
    assert (sent["error"]["type"], sent["success"]["type"]) == ("run.failed", "run.succeeded")
    assert {each["data"]["run"]["workflow_id"] for each in sent.values()} == {"bug-fix"}


def test_a_callback_needs_a_workflow_that_exists_and_each_has_its_own_limit(
    hook, project, site_admin, receiver, api, monkeypatch
):
    def add(workflow_id):
        body = {"url": receiver.url, "allow_private": True, "workflow_id": workflow_id}
        return api(site_admin).post(f"/api/projects/{project.pk}/callbacks", body).json()

    monkeypatch.setattr("runs.ops.callbacks.actions.MAX_ENDPOINTS", 1)
    errors = [add(each).get("error") for each in ("bugfixx", None, "default", "default")]
    assert errors == ["workflow_not_found", "too_many_callbacks", None, "too_many_callbacks"]


def test_nothing_is_queued_for_a_child_an_unchosen_event_or_a_rolled_back_end(hook, run, project):
    fail(Run.objects.create(project=project, task="Child", parent=run))
    with transaction.atomic():
        fail(run)
        assert Notification.objects.count() == QueuedTask.objects.count() == 1
        transaction.set_rollback(True)
    Endpoint.objects.update(events=[Occasion.SUCCEEDED])
    fail(run)
    assert Notification.objects.count() == QueuedTask.objects.count() == 0


def test_a_callback_is_a_task_of_the_jobs_cluster(hook, run):
    fail(run)
    assert sending.SEND.rows.get().subject_id == Notification.objects.get().pk


@pytest.mark.parametrize("spent", [Notification, QueuedTask])
def test_a_worker_lost_in_the_last_attempt_ends_the_trying(hook, receiver, run, spent):
    fail(run)
    spent.objects.update(attempts=sending.MAX_ATTEMPTS)

    assert send_again().result == "The worker stopped during the last attempt."
    assert (Notification.objects.get().status, receiver.requests) == ("failed", [])


def test_a_failed_delivery_is_tried_again_later_under_the_same_id(hook, receiver, run):
    receiver.statuses = [500]
    fail(run)
    send_queued()
    send_queued()
    waiting = Notification.objects.get()
    assert (waiting.status, waiting.attempts, waiting.result) == ("pending", 1, "Answered 500.")
    booked = sending.SEND.rows.get().claimable_at
    assert min(booked, waiting.next_attempt_at) - waiting.created_at > timedelta(seconds=59)

    assert send_again().status == "delivered"
    assert [request.headers["webhook-id"] for request in receiver.requests] == [str(waiting.pk)] * 2


@pytest.mark.parametrize(("status", "attempts"), [(503, sending.MAX_ATTEMPTS), (410, 1), (302, 1)])
def test_trying_ends(hook, receiver, run, status, attempts):
    receiver.statuses = [status] * 20
    fail(run)
    for _ in range(sending.MAX_ATTEMPTS + 1):
        last = send_again()
    assert (last.status, len(receiver.requests)) == ("failed", attempts)


def test_a_private_address_is_refused_when_sending_too(hook, receiver, run):
    Endpoint.objects.update(allow_private=False)
    fail(run)
    assert "Only a site admin can allow one" in send_again().result
    assert receiver.requests == []


def test_only_a_site_admin_allows_a_private_address(api, project, owner, site_admin, receiver):
    path, body = f"/api/projects/{project.pk}/callbacks", {"url": receiver.url}
    assert api(owner).post(path, body).json()["error"] == "private_address"
    body["allow_private"] = True
    assert api(owner).post(path, body).status_code == 403
    assert api(site_admin).post(path, body | {"events": ["x"]}).json()["error"] == "invalid_events"
    created = api(site_admin).post(path, body).json()

    client, one = api(owner), f"{path}/{created['callback_id']}"
    assert created["secret"] not in client.get(path).content.decode()
    assert client.post(f"{one}/test").json()["status"] == "delivered"
    assert [row["event"] for row in client.get(f"{path}/deliveries").json()["items"]] == ["ping"]
    assert client.delete(one).status_code == 204


def test_callbacks_are_an_owners_business(
    api, client, hook, project, contributor, viewer, outsider
):
    rest, page = (
        f"/api/projects/{project.pk}/callbacks",
        f"/projects/{project.pk}/settings/callbacks",
    )
    one = hook.endpoint.pk
    for user, status in [(contributor, 403), (viewer, 403), (outsider, 404)]:
        script = api(user)
        client.force_login(user)
        answers = [
            *(script.get(rest), script.post(rest), script.get(f"{rest}/deliveries")),
            *(script.post(f"{rest}/{one}/test"), script.delete(f"{rest}/{one}")),
            *(
                client.post(f"{page}/{to}", {"url": "x"})
                for to in ("", f"{one}/test/", f"{one}/remove/")
            ),
        ]
        assert {answer.status_code for answer in answers} == {status}
        assert "/hook" not in client.get(f"{page}/").content.decode()


def test_the_page_shows_a_secret_once_and_logs_a_test(client, project, site_admin, receiver):
    client.force_login(site_admin)
    page = reverse("callbacks:settings", args=[project.pk])
    form = {"url": receiver.url, "events": ["run.failed"]}
    assert "Only a site admin can allow one" in client.post(page, form).text
    assert "whsec_" in client.post(page, form | {"allow_private": "on"}).text

    receiver.statuses = [500]
    tested = client.post(f"{page}{project.callbacks.get().pk}/test/", follow=True).text
    assert "1 attempt · Answered 500." in tested
    assert "whsec_" not in tested
