"""Addressed messages, over REST."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memory.messages.sending import send_message
from memory.models import Message
from runs.models import Run
from tests.support.memory import agent_api

pytestmark = pytest.mark.postgresql


@pytest.fixture
def url(project):
    return f"/api/projects/{project.pk}/agent-messages"


def test_a_message_is_claimed_delivered_acknowledged_and_answered(agent, bare_run, url):
    vega, altair = agent("Vega"), agent("Altair", bare_run())
    body = {"recipient": "altair", "content": "Ready?", "target_run_id": altair.run_id}
    body |= {"reference_kind": "work_plan", "reference_id": "7", "idempotency_key": "k"}
    sender, recipient = agent_api(vega), agent_api(altair)
    sent = sender.post(url, body).json()
    message = f"{url}/{sent['id']}"

    assert sender.post(url, body).json()["id"] == sent["id"]
    assert sender.post(url, body | {"content": "Other"}).status_code == 409
    assert recipient.post(f"{message}/acknowledge").status_code == 409
    assert [m["id"] for m in recipient.post(f"{url}/claim").json()["items"]] == [sent["id"]]
    assert recipient.post(f"{url}/claim").json()["items"] == []
    assert sender.post(f"{message}/deliver").status_code == 403
    assert recipient.post(f"{message}/deliver").json()["status"] == "delivered"
    for _ in range(2):
        assert recipient.post(f"{message}/acknowledge").json()["status"] == "acknowledged"

    reply = recipient.post(url, {"recipient": "Vega", "content": "Yes.", "reply_to_id": sent["id"]})
    assert reply.json()["thread_id"] == sent["id"]
    assert reply.json()["target_run_id"] == str(vega.run_id)


def test_a_person_reads_messages_and_cannot_act_as_an_agent(agent, api, owner, url):
    vega, client = agent("Vega"), api(owner)
    message = send_message(vega, recipient="Altair", content="Hello")
    body = {"recipient": "Altair", "content": "Hi", "sender": "Vega", "target_run_id": vega.run_id}

    for path in (
        "",
        "/claim",
        *(f"/{message.pk}/{v}" for v in ("deliver", "acknowledge", "retry")),
    ):
        assert client.post(url + path, body).status_code == 403
    assert client.get(url).json()["total_count"] == 1


def test_only_the_recipient_in_that_run_or_its_children_gets_it(agent, bare_run, url):
    vega = agent("Vega")
    send_message(vega, recipient="Altair", content="Hello")

    for stranger in (agent("Rigel"), agent("Altair", bare_run())):
        assert agent_api(stranger).get(url).json()["items"] == []
        assert agent_api(stranger).post(f"{url}/claim").json()["items"] == []
    child = agent("Altair", bare_run(parent_id=vega.run_id))
    assert len(agent_api(child).post(f"{url}/claim").json()["items"]) == 1


def test_reading_reconciles_with_the_squad_the_runs_and_the_clock(
    agent, bare_run, api, viewer, project, url
):
    vega, ending, now = agent("Vega"), bare_run(), timezone.now()
    send_message(vega, recipient="Rigel", content="retired")
    ended = send_message(vega, recipient="Altair", content="ended", target_run_id=ending.pk)
    for content in ("late", "dropped"):
        send_message(vega, recipient="Altair", content=content)
    project.members.filter(name="Rigel").update(status="retired")
    Run.objects.filter(pk=ending.pk).update(ended_at=now)
    Message.objects.filter(content="late").update(expires_at=now)
    Message.objects.filter(content="dropped").update(status="claimed", claimed_until=now)

    assert {m["content"]: m["status"] for m in api(viewer).get(url).json()["items"]} == {
        "retired": "undeliverable",
        "ended": "undeliverable",
        "late": "expired",
        "dropped": "accepted",
    }
    retry, sender = f"{url}/{ended.pk}/retry", agent_api(vega)
    assert sender.post(retry).json()["error"] == "run_ended"
    assert sender.post(retry, {"target_run_id": vega.run_id}).json()["status"] == "accepted"
    assert sender.post(retry).json()["error"] == "message_not_failed"


def test_a_message_that_could_never_arrive_is_refused(agent, project, url):
    sender, now = agent_api(agent("Vega")), timezone.now()
    project.members.filter(name="Rigel").update(status="retired")
    for change, error in [
        ({"recipient": "Nobody"}, "unknown_agent"),
        ({"recipient": "Rigel"}, "recipient_retired"),
        ({"target_run_id": project.pk}, "unknown_run"),
        ({"reply_to_id": project.pk}, "unknown_message"),
        ({"reference_kind": "finding"}, "invalid_reference"),
        ({"expires_at": now}, "invalid_expiry"),
        ({"expires_at": now + timedelta(days=8)}, "invalid_expiry"),
        ({"content": "x" * 16_001}, "invalid_request"),
    ]:
        response = sender.post(url, {"recipient": "Altair", "content": "Hi"} | change)
        assert response.json()["error"] == error
    assert not Message.objects.exists()
