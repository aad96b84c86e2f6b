import json

import pytest
from django.utils import timezone

from runs.actions.taking_over import hand_back
from runs.engine import transitions
from runs.models import PendingRequest
from runs.ops.callbacks.actions import add_endpoint
from runs.ops.callbacks.models import Notification, Occasion
from tests.support.runs import work

pytestmark = pytest.mark.postgresql

Kind = PendingRequest.Kind
TIMED = {Kind.MERGE_QUEUED, Kind.RATE_LIMITED, Kind.PROVIDER_RETRY, Kind.DISK_FULL}


@pytest.fixture
def heard(project, site_admin, receiver, send_due):
    add_endpoint(site_admin, project, url=receiver.url, events=Occasion.values, allow_private=True)

    def bodies():
        send_due()
        return [json.loads(request.body) for request in receiver.requests]

    return bodies


def test_every_wait_on_a_person_is_announced_and_no_other(heard, ask):
    for kind in Kind:
        ask(kind, wake_at=timezone.now() if kind in TIMED else None, details={"children": []})

    silent = {*TIMED, Kind.CHILD_WORK, Kind.TAKEN_OVER}
    expected = dict.fromkeys(set(Kind) - silent, "run.needs_input") | {"review": "run.needs_review"}
    assert {body["data"]["request"]["kind"]: body["type"] for body in heard()} == expected


def test_a_childs_wait_is_announced_for_its_root_and_names_the_run_to_answer(
    heard, ask, make_run, settings
):
    settings.AGENTWEAVER_PUBLIC_URL = "https://weaver.test"
    root = make_run("The whole")
    request = ask(run=make_run("A part", parent=root))

    [body] = heard()
    assert body["data"]["run"]["run_id"] == str(root.pk)
    assert body["data"]["request"] == {
        "request_id": str(request.pk),
        "kind": "question",
        "message": "Which port?",
        "run_id": str(request.run_id),
        "url": f"https://weaver.test/runs/{request.run_id}/",
    }


def test_each_wait_is_announced_once(heard, ask):
    first = ask()
    transitions.status_changed.send(None, run=first.run)
    transitions.resume(first.run, first)
    second = ask(run=first.run)

    ids = [body["data"]["request"]["request_id"] for body in heard()]
    assert sorted(ids) == sorted([str(first.pk), str(second.pk)])


def test_a_run_in_someones_hands_calls_nobody_until_it_is_handed_back(heard, ask, make_run, owner):
    request = ask(run=make_run(taken_over_at=timezone.now(), taken_over_by=owner))
    assert heard() == []

    hand_back(owner, request.run)
    assert [body["data"]["request"]["request_id"] for body in heard()] == [str(request.pk)]


@pytest.mark.whole_runs
def test_a_coordinated_run_announces_its_outcome(heard, coordinate, team):
    run = work(coordinate("Greet", mode="define_outcome"))

    [body] = heard()
    assert (body["type"], body["data"]["run"]["run_id"]) == ("run.needs_input", str(run.pk))
    assert body["data"]["request"]["kind"] == "awaiting_confirmation"


def test_a_receiver_that_named_no_events_gets_only_those_it_was_written_for(
    api, site_admin, project, receiver, ask
):
    body = {"url": receiver.url, "allow_private": True}
    created = api(site_admin).post(f"/api/projects/{project.pk}/callbacks", body).json()
    ask()

    assert created["events"] == ["run.succeeded", "run.failed", "run.needs_review"]
    assert not Notification.objects.exists()
