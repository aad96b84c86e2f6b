"""The Team Memory page and the admin."""

import pytest
from playwright.sync_api import expect

from memory.context.actions import set_core_context
from memory.messages.sending import send_message
from memory.models import Decision, InboxEntry, Memory
from memory.scribe.filing import file_run, hand_to_scribe
from memory.sessions.actions import start_session
from tests.support.html_forms import form_values
from tests.support.memory import decide, propose, remember
from tests.support.model_server import call
from tests.support.runs import work_until

pytestmark = pytest.mark.postgresql

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def base(project):
    return f"/projects/{project.pk}/memory/"


@pytest.fixture
def filled(agent, owner, project):
    vega = agent("Vega")
    set_core_context(owner, project, MARKUP)
    start_session(owner, project, focus_area=MARKUP)
    send_message(vega, recipient="Altair", content=MARKUP)
    hand_to_scribe(project, vega.run_id, title=MARKUP, outcome="Merged.", summary=MARKUP)
    file_run(vega.run_id)
    return {
        "entry": propose(vega, project, content=MARKUP).pk,
        "decision": decide(owner, project, MARKUP).pk,
        "memory": remember(owner, project, MARKUP).pk,
    }


def test_members_read_every_tab_with_markup_as_text(client, filled, viewer, outsider, base):
    paths = [
        "",
        "agents/",
        "messages/?thread=x",
        "history/",
        "agents/{memory}/",
        "decisions/{decision}/",
    ]
    for path in (base + path.format(**filled) for path in paths):
        client.force_login(viewer)
        page = client.get(path).text
        assert "&lt;script&gt;" in page
        assert MARKUP not in page
        assert "Approve" not in page.replace("Approved", "")
        client.force_login(outsider)
        assert client.get(path).status_code == 404


def test_each_form_needs_its_role(client, filled, viewer, contributor, outsider, owner, base):
    body = {"type": "learning", "importance": "low", "title": "T", "content": "C", "revision": 1}
    body |= {"status": "active", "expected_revision": 1, "agent_name": "Vega", "focus_area": "F"}
    for_owners = [
        *("decisions/new/", "core-context/", "mirror/switch/", "inbox/{entry}/promote/"),
        *(
            "decisions/{decision}/approve/",
            "decisions/{decision}/restore/",
            "decisions/{decision}/",
        ),
        *("agents/{memory}/approve/", "agents/{memory}/unarchive/"),
        *("inbox/{entry}/merge/", "inbox/{entry}/reject/"),
    ]
    for_contributors = [
        *("inbox/new/", "session/", "agents/new/", "mirror/import/", "mirror/export/"),
        *("agents/{memory}/restore/", "agents/{memory}/", "agents/{memory}/archive/"),
    ]
    for paths, cases in (
        (for_owners, {outsider: 404, contributor: 403, owner: 302}),
        (for_contributors, {outsider: 404, viewer: 403, contributor: 302}),
    ):
        for user, status in cases.items():
            client.force_login(user)
            for path in paths:
                assert client.post(base + path.format(**filled), body).status_code == status, path


def test_a_stale_edit_keeps_what_was_typed(client, filled, owner, base):
    client.force_login(owner)
    url = f"{base}agents/{filled['memory']}/"
    body = form_values(client, url)
    client.post(url, body | {"content": "First"})

    page = client.post(url, body | {"content": "Typed at length"}).text

    assert "<ins>First</ins>" in page
    assert "Typed at length" in page
    client.post(f"{url}approve/", {"expected_revision": 1})
    assert Memory.objects.values_list("content", "trust").get() == ("First", "pending")


def test_the_admin_reads_everything_and_writes_through_actions(client, filled, site_admin, project):
    client.force_login(site_admin)
    for name in ("inboxentry", "decision", "memory", "corecontext", "session", "message", "runlog"):
        [row] = client.get(f"/admin/memory/{name}/").context["cl"].result_list
        assert client.get(f"/admin/memory/{name}/{row.pk}/change/").status_code == 200
        if name not in ("decision", "memory"):  # Those two are edited, as revisions.
            assert client.post(f"/admin/memory/{name}/{row.pk}/change/").status_code == 403

    merge = {"action": "merge_entry", "_selected_action": filled["entry"]}
    client.post("/admin/memory/inboxentry/", merge)

    assert InboxEntry.objects.get().decision.approved_by == "admin"
    project.runs.all().delete()
    project.delete()
    assert not Decision.objects.exists()


def complete(run):
    """On other threads, since the browser's event loop has this one."""
    work_until(lambda: run.events.filter(type="run.completed").exists()).retire()
    return run


@pytest.mark.slow
def test_a_promoted_proposal_constrains_the_next_run(sign_in, start, model, owner, base):
    proposal = {"type": "architectural", "title": "Plain text only", "content": "Avoid HTML."}
    model.script(call("submit_decision", **proposal))
    complete(start())

    page = sign_in(owner, base)
    page.get_by_role("article", name="Plain text only").get_by_role("link", name="Promote").click()
    page.get_by_label("Content").fill("Write greetings as plain text, never as HTML.")
    page.get_by_role("button", name="Promote").click()
    expect(page.get_by_role("article", name="Plain text only")).to_contain_text("Binding")

    asked = len(model.requests)
    run = complete(start(task="Add a farewell"))
    system = model.requests[asked].system
    assert 'Keep your work within its "decisions"' in system
    assert "Write greetings as plain text, never as HTML." in system
    assert "Avoid HTML." not in system
    assert run.events.filter(type="memory.context")[0].payload["included"][0]["layer"] == "decision"
