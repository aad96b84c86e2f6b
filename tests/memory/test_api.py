"""The REST routes for decisions, memory and sessions."""

import pytest

from memory.models import InboxEntry, Memory
from memory.records import MAX_RECORDS_PER_RUN
from tests.support.memory import agent_api, decide, propose, remember

pytestmark = [pytest.mark.postgresql, pytest.mark.usefixtures("bare_run")]


@pytest.fixture
def base(project):
    return f"/api/projects/{project.pk}"


def pick(response, *keys):
    return [response.json()[key] for key in keys]


@pytest.mark.parametrize("route", ["memory/core-context", "sessions/current"])
def test_options_describes_a_route_that_has_no_id(api, viewer, base, route):
    assert "PUT" in api(viewer).options(f"{base}/{route}")["Allow"]


def test_a_promotion_takes_edits_and_the_inbox_keeps_the_proposal(agent, api, owner, base):
    body = {"slug": "../Use It", "type": "technical", "title": "Use it", "content": "A\r\nB"}
    made = agent_api(agent("Vega")).post(f"{base}/decisions/inbox", body)
    assert pick(made, "agentName", "slug", "content") == ["Vega", "use-it", "A\nB"]
    client, entry = api(owner), f"{base}/decisions/inbox/{made.json()['id']}"

    merged = client.post(f"{entry}/promote", {"type": "scope", "content": "C"})

    decision = client.get(f"{base}/decisions/{merged.json()['decisionId']}")
    assert pick(decision, "type", "content", "author", "approved_by") == [
        "scope",
        "C",
        "owner",
        "owner",
    ]
    assert pick(client.get(entry), "status", "content") == ["merged", "A\nB"]
    for verb in ("merge", "reject"):
        assert pick(client.post(f"{entry}/{verb}"), "error") == ["entry_already_resolved"]


def test_a_rejected_entry_is_kept_for_audit(agent, api, owner, project, base):
    entry, client = propose(agent("Vega"), project), api(owner)

    client.post(f"{base}/decisions/inbox/{entry.pk}/reject", {"reason": "Too soon."})

    assert pick(client.get(f"{base}/decisions/inbox"), "items") == [[]]
    [kept] = client.get(f"{base}/decisions/inbox?status=rejected").json()["items"]
    assert (kept["resolved_by"], kept["rejection_reason"]) == ("owner", "Too soon.")


def test_a_repeated_proposal_is_one_entry_and_a_taken_slug_overwrites_nothing(agent, project):
    first = propose(agent("Vega"), project, slug="db")
    assert propose(agent("Vega"), project, slug="db") == first
    assert propose(agent("Altair"), project, content="Use files.", slug="db").slug == "db-2"
    assert propose(agent("Altair"), project, content="数据库").slug == "entry"


def test_a_decision_is_superseded_and_restored(api, owner, project, base):
    old, new, client = decide(owner, project), decide(owner, project, "Use SQLite."), api(owner)
    url = f"{base}/decisions/{old.pk}"

    assert pick(client.put(url, {"superseded_by_id": new.pk}), "status") == ["superseded"]
    for successor in (old.pk, new.pk, 0, 10**30):
        circle = client.put(f"{base}/decisions/{new.pk}", {"superseded_by_id": successor})
        assert pick(circle, "error") == ["invalid_successor"]
    assert client.put(url, {"content": "Late", "expected_revision": 1}).status_code == 409
    restored = client.post(f"{url}/restore", {"revision": 1})
    assert pick(restored, "status", "superseded_by_id", "revision") == ["active", None, 3]
    assert [r["revision"] for r in client.get(f"{url}/revisions").json()["items"]] == [3, 2, 1]


def test_an_accepted_lesson_follows_its_decision(api, owner, project, base):
    url = f"{base}/decisions/{decide(owner, project, 'Old.', 'pattern', title='Old').pk}"

    api(owner).put(url, {"content": "Old, and better."})
    assert Memory.objects.values_list("content", "trust").get() == ("Old, and better.", "approved")
    api(owner).put(url, {"status": "archived"})
    assert Memory.objects.get().is_archived


def test_editing_approved_memory_returns_it_to_pending(api, owner, contributor, project, base):
    memory = remember(owner, project, "First", approved=True, tags=" Cross Team, db,,DB")
    url, client = f"{base}/agents/vega/memory/{memory.pk}", api(contributor)

    same = client.put(url, {"content": "First ", "expected_revision": 1})
    assert pick(same, "trust", "tags") == ["approved", "cross-team,db"]
    edited = client.put(url, {"content": "Second", "expected_revision": 1})
    assert pick(edited, "trust", "approved_by", "approved_at", "revision") == [
        "pending",
        "",
        None,
        2,
    ]

    assert client.put(url, {"content": "Third"}).status_code == 400
    assert client.put(url, {"content": "Third", "expected_revision": 1}).status_code == 409
    assert api(owner).post(f"{url}/approve", {"expected_revision": 1}).status_code == 409
    restored = client.post(f"{url}/restore", {"revision": 1})
    assert pick(restored, "content", "trust") == ["First", "pending"]


def test_editing_legacy_memory_gains_it_no_trust(api, contributor, project, base):
    memory = Memory.objects.create(project=project, agent_name="Vega", content="Old")
    url = f"{base}/agents/Vega/memory/{memory.pk}"
    edited = api(contributor).put(url, {"content": "New", "expected_revision": 1})
    assert pick(edited, "trust", "provenance") == ["legacy", "legacy"]


def test_memory_is_searched_by_words_type_and_tags(api, viewer, owner, project, base):
    remember(owner, project, "Parsing dates", type="pattern", tags="time,db")
    remember(owner, project, "Parse errors", "Altair", tags="dbx")
    client = api(viewer)
    for query, count in (("q=parsed", 2), ("q=parse+date", 1), ("type=pattern", 1), ("tags=DB", 1)):
        assert client.get(f"{base}/memory?{query}").json()["total_count"] == count, query
    assert client.get(f"{base}/agents/altair/memory").json()["total_count"] == 1


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("decisions/inbox", {"type": "law", "title": "A", "content": "B"}, "type"),
        ("decisions/inbox", {"type": "scope", "title": "A", "content": "B" * 4001}, "4000"),
        ("decisions", {"type": "scope", "title": "A" * 201, "content": "B"}, "title"),
        ("agents/Vega/memory", {"content": "  "}, "content"),
        ("agents/Nobody/memory", {"content": "A"}, "It has: Vega"),
        ("sessions", {"summary": "A" * 2001}, "summary"),
    ],
)
def test_bad_input_is_refused_with_its_cause(path, body, cause, api, owner, base):
    response = api(owner).post(f"{base}/{path}", body)
    assert response.status_code in (400, 422)
    assert cause in response.json()["message"]


def test_a_run_cannot_flood_the_inbox(agent, project, base):
    vega = agent("Vega")
    InboxEntry.objects.bulk_create(
        InboxEntry(project=project, slug=n, run_id=vega.run_id) for n in range(MAX_RECORDS_PER_RUN)
    )
    body = {"type": "scope", "title": "A", "content": "B"}
    assert agent_api(vega).post(f"{base}/decisions/inbox", body).status_code == 429


def test_a_session_is_started_updated_and_ended(api, contributor, base):
    client, current = api(contributor), f"{base}/sessions/current"
    client.post(f"{base}/sessions", {"session_id": "one", "focus_area": "Old"})
    client.post(f"{base}/sessions", {"session_id": "two", "focus_area": "New"})

    assert client.post(f"{base}/sessions", {"session_id": "one"}).status_code == 409
    updated = client.put(current, {"summary": "Half done."})
    assert pick(updated, "sessionId", "focusArea", "summary") == ["two", "New", "Half done."]
    client.put(current, {"end": True})
    assert client.get(current).status_code == 404


def test_members_read_and_only_owners_write_the_core_context(api, owner, contributor, agent, base):
    url = f"{base}/memory/core-context"
    assert api(owner).put(url, {"content": "A shop."}).status_code == 200
    for client in (api(contributor), agent_api(agent("Coordinator"))):
        assert client.put(url, {"content": "Mine."}).status_code == 403
        assert pick(client.get(url), "content") == ["A shop."]


def test_a_viewer_reads_everything_and_an_outsider_nothing(api, viewer, outsider, base):
    reader, stranger = api(viewer), api(outsider)
    for path in (
        "decisions",
        "decisions/inbox",
        "memory",
        "memory/history",
        "sessions",
        "agent-messages",
    ):
        assert reader.get(f"{base}/{path}").status_code == 200
        assert stranger.get(f"{base}/{path}").status_code == 404
    for path in ("memory/export", "memory/import", "sessions", "agents/Vega/memory"):
        assert reader.post(f"{base}/{path}", {"content": "A"}).status_code == 403
        assert stranger.post(f"{base}/{path}", {"content": "A"}).status_code == 404
