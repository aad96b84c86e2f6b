"""An accepted lesson is one thing, in the ledger and in memory."""

import pytest
from playwright.sync_api import expect

from memory.decisions.inbox import merge_entry
from memory.decisions.ledger import revise_decision
from memory.models import Memory
from tests.support.html_forms import form_values
from tests.support.memory import agent_api, propose

pytestmark = pytest.mark.postgresql


@pytest.fixture
def lesson(agent, owner, project):
    entry = propose(agent("Vega"), project, "learning", "Use UTC.", title="Times")
    return merge_entry(owner, entry).memory


@pytest.fixture
def route(project, lesson):
    return f"/api/projects/{project.pk}/agents/Vega/memory/{lesson.pk}"


def both(lesson):
    memory = Memory.objects.get(pk=lesson.pk)
    decision = memory.decision
    assert (memory.trust, memory.is_archived) == ("approved", decision.status != "active")
    return memory.content, decision.title, decision.content, decision.status


UNTOUCHED = ("Times\n\nUse UTC.", "Times", "Use UTC.", "active")


def test_only_those_who_write_the_ledger_change_it(api, agent, contributor, lesson, route):
    for client in (api(contributor), agent_api(agent("Vega"))):
        answers = [
            client.put(route, {"content": "Use local time.", "expected_revision": 1}),
            client.put(route, {"importance": "low", "expected_revision": 1}),
            client.post(f"{route}/archive"),
            client.post(f"{route}/restore", {"revision": 1}),
        ]
        assert [answer.status_code for answer in answers] == [403] * 4
    assert both(lesson) == UNTOUCHED


def test_a_contributors_page_leads_to_the_ledger_and_changes_nothing(client, contributor, lesson):
    client.force_login(contributor)
    url = lesson.get_absolute_url()

    page = client.get(url).text
    client.post(f"{url}archive/")
    client.post(url, lesson.snapshot | {"content": "Use local time."})

    assert lesson.decision.get_absolute_url() in page
    assert ">Archive<" not in page
    assert "<textarea" not in page
    assert both(lesson) == UNTOUCHED


@pytest.mark.parametrize(
    ("text", "title", "content"),
    [
        ("Times\n\nUse TAI.", "Times", "Use TAI."),
        ("Clocks\n\nUse TAI.\n\nAlways.", "Clocks", "Use TAI.\n\nAlways."),
        ("Times are TAI.", "Times", "Times are TAI."),
        ("Use TAI.\nAlways.", "Use TAI.", "Use TAI.\nAlways."),
        ("x" * 300, "x" * 200, "x" * 300),
    ],
)
def test_an_owners_edit_is_an_edit_of_the_ledger(api, owner, lesson, route, text, title, content):
    edited = api(owner).put(route, {"content": text, "importance": "low", "expected_revision": 1})

    assert [edited.json()[key] for key in ("content", "importance", "revision")] == [text, "low", 2]
    assert both(lesson) == (text, title, content, "active")
    api(owner).post(f"{route}/restore", {"revision": 1})
    assert both(lesson)[0] == UNTOUCHED[0]


def test_an_owner_edits_it_on_its_page(client, owner, lesson):
    client.force_login(owner)
    url = lesson.get_absolute_url()
    client.post(url, form_values(client, url) | {"content": "Times\r\n\r\nUse TAI."})
    assert both(lesson) == ("Times\n\nUse TAI.", "Times", "Use TAI.", "active")


def test_archiving_either_archives_both(api, owner, lesson, route):
    api(owner).post(f"{route}/archive")
    assert both(lesson)[-1] == "archived"
    assert api(owner).post(f"{route}/unarchive").json()["is_archived"] is False
    assert both(lesson) == UNTOUCHED


@pytest.mark.parametrize("change", [{"type": "core_context"}, {"tags": "private"}])
def test_it_keeps_its_type_and_stays_shared(api, owner, lesson, route, change):
    answer = api(owner).put(route, {**change, "content": "Other", "expected_revision": 1})
    assert (answer.status_code, answer.json()["error"]) == (409, "memory_follows_decision")
    assert both(lesson) == UNTOUCHED


def test_approving_one_that_had_drifted_brings_the_ledger_along(api, owner, lesson, route):
    Memory.objects.update(content="Times\n\nUse TAI.", trust="pending")
    api(owner).post(f"{route}/approve")
    assert both(lesson) == ("Times\n\nUse TAI.", "Times", "Use TAI.", "active")


def test_deleting_the_decision_deletes_its_memory(client, site_admin, lesson):
    client.force_login(site_admin)
    client.post(f"/admin/memory/decision/{lesson.decision_id}/delete/", {"post": "yes"})
    assert not Memory.objects.exists()


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 390])
def test_an_owner_edits_a_lesson_and_follows_it_to_the_ledger(sign_in, owner, lesson, width):
    page = sign_in(owner, lesson.get_absolute_url())
    page.set_viewport_size({"width": width, "height": 800})

    page.get_by_label("Content").fill("Times\n\nUse TAI.")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="accepted into the ledger").click()

    expect(page.get_by_role("article", name="Times")).to_contain_text("Use TAI.")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_new_rationale_leaves_the_memory_with_its_author(owner, lesson):
    revise_decision(owner, lesson.decision, rationale="Servers differ.")

    assert Memory.objects.get(pk=lesson.pk).author == "Vega"
