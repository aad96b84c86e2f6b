"""No agent can plant a rule for the others."""

from datetime import timedelta
from itertools import product

import pytest
from django.core.cache import cache
from django.db import transaction
from django.utils import timezone
from rest_framework.test import APIClient

from memory import credentials
from memory.context.compiler import compile_context
from memory.decisions.inbox import merge_lessons_of_run
from memory.decisions.models import EntryType
from memory.models import Decision, InboxEntry, Memory
from memory.search.ranking import look_up
from projects.models import Project
from tests.support.memory import agent_api, propose, remember

LESSONS = {"learning", "pattern", "update"}
BOUNDARIES = {"architectural", "scope"}
TRUST = ["pending", "approved", "legacy"]

# The status that each actor gets when it proposes, and when it tries to cross the boundary.
ACTORS = {
    "owner": (201, None),
    "coordinator": (201, None),
    "contributor": (201, 403),
    "author": (201, 403),
    "agent named Coordinator": (201, 403),
    "viewer": (403, 403),
    "outsider": (404, 404),
    "coordinator elsewhere": (404, 404),
    "ended run": (401, 401),
    "anonymous": (401, 401),
}


@pytest.fixture
def client_of(request, api, agent, bare_run, project):
    def client_of(actor):
        match actor:
            case "author":
                return agent_api(agent("Vega"))
            case "coordinator":
                return agent_api(agent("Coordinator"))
            case "agent named Coordinator":
                project.members.filter(role_id="coordinator").update(is_built_in=False)
                return agent_api(agent("Coordinator"))
            case "coordinator elsewhere":
                other = Project.objects.create(name="Other")
                other.members.create(name="Coordinator", role_id="coordinator", is_built_in=True)
                return agent_api(agent("Coordinator", bare_run(project=other)))
            case "ended run":
                run = bare_run()
                client = agent_api(agent("Coordinator", run))
                run.ended_at = timezone.now()
                run.save()
                return client
            case "anonymous":
                return api()
        return api(request.getfixturevalue(actor))

    return client_of


def hears(project, name, text="zebra"):
    return text in compile_context(project, name, text).block.text


@pytest.mark.parametrize("actor", ACTORS)
def test_each_actor_against_each_entry_type(actor, client_of, agent, project):
    client, (proposing, refusal) = client_of(actor), ACTORS[actor]
    inbox = f"/api/projects/{project.pk}/decisions/inbox"
    vega = agent("Vega")
    for type, verb in product(EntryType.values, ["merge", "promote", "reject"]):
        with transaction.atomic():
            entry = propose(vega, project, type, "Mind the zebra.")
            assert not hears(project, "Altair")

            status = client.post(f"{inbox}/{entry.pk}/{verb}").status_code

            entry.refresh_from_db()
            if refusal:  # Another agent's proposal is not even visible.
                assert status == (404 if actor == "agent named Coordinator" else refusal)
                assert entry.status == "pending"
            else:
                expected = (200, "rejected") if verb == "reject" else (201, "merged")
                assert (status, entry.status) == expected
            reaches_others = entry.status == "merged" and type in LESSONS | BOUNDARIES
            assert hears(project, "Altair") == reaches_others, (type, verb)
            transaction.set_rollback(True)
        cache.clear()  # Or an ended run's token would pass the limit on failed sign-ins.

    for type in EntryType.values:
        body = {"type": type, "title": "A", "content": "B"}
        assert client.post(inbox, body).status_code == proposing
        direct = client.post(f"/api/projects/{project.pk}/decisions", body)
        assert direct.status_code == (refusal or 201)


@pytest.mark.parametrize("actor", ACTORS)
def test_each_actor_against_each_trust_state(actor, client_of, project):
    client, (_, refusal) = client_of(actor), ACTORS[actor]
    for trust in TRUST:
        memory = Memory.objects.create(project=project, agent_name="Vega", content="A", trust=trust)
        decision = Decision.objects.create(
            project=project, type="scope", title="A", content="B", trust=trust
        )
        for record, path in ((memory, "agents/Vega/memory"), (decision, "decisions")):
            status = client.post(
                f"/api/projects/{project.pk}/{path}/{record.pk}/approve"
            ).status_code

            record.refresh_from_db()
            assert record.trust == (trust if refusal else "approved")
            assert status in ({refusal, 404} if refusal else {200})


def test_each_trust_state_reaches_whom_it_should(agent, project):
    vega, altair = agent("Vega"), agent("Altair")
    listing = f"/api/projects/{project.pk}/memory"
    for type, trust, tags in product(
        Memory.Type.values, TRUST, ["", "a,cross-team", "cross-teams"]
    ):
        memory = Memory.objects.create(
            project=project, agent_name="Vega", content="zebra", type=type, trust=trust, tags=tags
        )
        shared = trust == "approved" and tags == "a,cross-team" and type != "core_context"
        for reader, expected in ((vega, trust != "legacy"), (altair, shared)):
            case = (reader.name, type, trust, tags)
            assert hears(project, reader.name) == expected, case
            assert bool(look_up(reader, "zebra")) == expected, case
            assert agent_api(reader).get(listing).json()["total_count"] == expected, case
        memory.delete()

    for type, trust, status in product(EntryType.values, TRUST, Decision.Status.values):
        decision = Decision.objects.create(
            project=project, type=type, title="zebra", content="B", trust=trust, status=status
        )
        binds = (trust, status) == ("approved", "active") and type in BOUNDARIES
        assert hears(project, "Altair") == binds, (type, trust, status)
        decision.delete()


@pytest.mark.parametrize("type", EntryType.values)
def test_the_scribe_merges_only_its_own_runs_lessons(type, agent, bare_run, contributor, project):
    run = bare_run()
    own = propose(agent("Vega", run), project, type, "The zebra.")
    childs = propose(agent("Vega", bare_run(parent=run)), project, type, "The child's.")
    propose(agent("Vega"), project, type, "Another run's.")
    propose(contributor, project, type, "A person's.", agent_name="Vega")

    merged = merge_lessons_of_run(project, run.pk)

    assert merged == ([own, childs] if type in LESSONS else [])
    assert (hears(project, "Vega"), hears(project, "Altair")) == (type in LESSONS, False)


def test_a_name_in_the_request_is_no_identity(agent, api, contributor, project):
    base, vega = f"/api/projects/{project.pk}", agent_api(agent("Vega"))
    body = {"type": "scope", "title": "A", "content": "B", "agent_name": "Coordinator"}

    assert vega.post(f"{base}/decisions/inbox", body).status_code == 403
    assert vega.post(f"{base}/agents/Altair/memory", {"content": "A"}).status_code == 403
    assert api(contributor).post(f"{base}/decisions", body).status_code == 403
    claims = {"run_id": str(agent("Vega").run_id), "provenance": "run", "status": "merged"}
    made = api(contributor).post(f"{base}/decisions/inbox", body | claims).json()
    assert [made[key] for key in ("author", *claims)] == ["contributor", None, "human", "pending"]
    assert InboxEntry.objects.count() == 1


def test_an_agent_cannot_edit_a_teammates_shared_memory(agent, owner, project):
    memory = remember(owner, project, "A", approved=True, tags="cross-team")
    url = f"/api/projects/{project.pk}/agents/Vega/memory/{memory.pk}"
    altair = agent_api(agent("Altair"))

    assert altair.get(url).status_code == 200
    assert altair.put(url, {"content": "B", "expected_revision": 1}).status_code == 403
    assert altair.post(f"{url}/archive").status_code == 403
    assert altair.get(f"{url}/revisions").status_code == 403


def test_a_credential_is_short_lived_and_good_for_memory_alone(agent, project, monkeypatch):
    vega, url = agent("Vega"), f"/api/projects/{project.pk}/memory"
    client, forged = agent_api(vega), APIClient()
    forged.credentials(HTTP_AUTHORIZATION=f"Bearer {credentials.issue(project, 'V', vega.run_id)}x")

    assert client.get(url).status_code == 200
    assert client.get(f"/api/runs/{vega.run_id}").status_code == 401
    assert forged.get(url).status_code == 401
    with monkeypatch.context() as patch:
        patch.setattr(credentials, "LIFETIME", timedelta(seconds=-1))
        assert "expired" in client.get(url).json()["message"]
    project.members.filter(name="Vega").update(status="retired")
    assert "left the squad" in client.get(url).json()["message"]
