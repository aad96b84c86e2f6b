"""The Coordinator promotes its own decisions, which bind only once an owner has chosen them."""

import re

import pytest
from django.core.exceptions import PermissionDenied

from agentweaver.cli.terminal.answering import put_to_person
from agentweaver.cli.terminal.screen import Terminal
from memory import credentials
from memory.decisions.inbox import promote_own_entry, reject_entry, submit_entry
from memory.decisions.models import Decision, InboxEntry
from projects.models import Role
from projects.refusals import Refusal
from runs.actions import review_run, start_orchestration
from tests.support.coordination import Team, writes
from tests.support.model_server import call
from tests.support.runs import review, work
from workflows.library.entries import Entry

pytestmark = pytest.mark.whole_runs

RULE = {"type": "architectural", "title": "Use <b>UTC</b>", "content": "Convert at the edges."}


@pytest.fixture
def workflow():
    return ""


@pytest.fixture
def run(start, model, owner, project, workflow):
    """It waits for a review, and its Coordinator has promoted the rule."""
    team = Team()
    team.does = {"Do a.": writes(a="a")}

    def respond(request):
        if len(model.requests) == 1:
            return call("submit_decision", **RULE)
        if len(model.requests) == 2:
            assert "promote_decision" in request.tools
            return call(
                "promote_decision", proposal_id=int(re.search(r"Proposal (\d+)", request.last)[1])
            )
        return team(request)

    model.respond_with(respond)
    return work(start_orchestration(owner, project, "Build it", workflow, mode="direct"))


def notes(run):
    return [each.payload["text"] for each in run.events.filter(type="workflow.note")]


def agent(run, name):
    return credentials.verify(credentials.issue(run.project, name, run.pk))


def test_one_that_is_ticked_binds_later_runs_once_the_change_has_landed(
    run, client, owner, model, start
):
    entry = InboxEntry.objects.get()
    client.force_login(owner)
    page = client.get(run.get_absolute_url()).text
    assert f'name="decisions" value="{entry.pk}" form="review">Use &lt;b&gt;UTC' in page
    assert RULE["content"] in page
    assert not any(RULE["content"] in each.system for each in model.requests)
    assert "promote_decision" not in str(model.requests[-2].body["tools"])

    answer = {"verdict": "approved", "tree_hash": run.tree_hash, "decisions": entry.pk}
    client.post(f"{run.get_absolute_url()}review/", answer)
    assert not Decision.objects.exists()

    assert work(run).status == "merged"
    decision = Decision.objects.binding().get()
    assert (decision.author, decision.approved_by) == ("Coordinator", str(owner))
    assert 'The decision "Use <b>UTC</b>" now binds every agent.' in notes(run)
    work(start())
    assert RULE["content"] in model.requests[-1].system


def test_a_contributor_reviews_the_change_and_chooses_none(run, client, contributor):
    client.force_login(contributor)
    assert 'form="review" disabled>Use' in client.get(run.get_absolute_url()).text
    with pytest.raises(PermissionDenied, match="Owner"):
        review_run(contributor, run, "approved", decisions=[InboxEntry.objects.get().pk])
    terminal, typed = Terminal(), iter(["approve", "yes"])
    terminal.is_interactive, terminal.ask = True, lambda *question: next(typed)

    put_to_person(terminal, contributor, run.pending_request())

    assert (work(run).status, Decision.objects.count()) == ("merged", 0)


def test_the_choice_of_one_who_is_no_longer_an_owner_does_not_count(run, owner, project):
    review_run(owner, run, "approved", decisions=[InboxEntry.objects.get().pk])
    project.memberships.filter(user=owner).update(role=Role.CONTRIBUTOR)

    assert (work(run).status, Decision.objects.count()) == ("merged", 0)


SUMMED_UP_AND_FAILED = """
id: sample
name: Sample
start: work
nodes:
  - {id: work, type: prompt}
  - {id: ok, type: check, gate_kind: human-review, branches: [approved]}
  - {id: sum, type: scribe}
  - {id: end, type: terminal, outcome: failed}
edges: [{from: work, to: ok}, {from: ok, to: sum, when: approved}, {from: sum, to: end}]
"""


@pytest.mark.parametrize("workflow", [Entry.from_text(SUMMED_UP_AND_FAILED, "sample.yaml")])
def test_a_run_that_fails_after_its_scribe_binds_nobody(run, owner):
    review(owner, run, decisions=[InboxEntry.objects.get().pk])

    assert (run.status, Decision.objects.count()) == ("failed", 0)


@pytest.mark.parametrize(("verdict", "is_ticked"), [("approved", False), ("declined", True)])
def test_otherwise_it_waits_for_an_owner(run, owner, verdict, is_ticked):
    review(owner, run, verdict, decisions=[InboxEntry.objects.get().pk] * is_ticked)

    assert run.ended_at
    assert (InboxEntry.objects.get().status, Decision.objects.count()) == ("pending", 0)


@pytest.mark.parametrize(("is_interactive", "bound"), [(True, 1), (False, 0)])
def test_a_terminal_asks_a_person_about_each_and_a_script_about_none(
    run, owner, capsys, is_interactive, bound
):
    terminal, typed = Terminal(), iter(["approve", "yes"])
    terminal.is_interactive, terminal.ask = is_interactive, lambda *question: next(typed)

    put_to_person(terminal, owner, run.pending_request())

    assert (RULE["content"] in capsys.readouterr().out) is is_interactive
    assert (work(run).status, Decision.objects.count()) == ("merged", bound)


def test_rest_shows_them_and_takes_no_other_and_an_owners_rejection_stands(run, client, owner):
    client.force_login(owner)
    url, entry = f"/api/runs/{run.pk}", InboxEntry.objects.get()
    shown = client.get(url).json()["pending_request"]["details"]["decisions"]
    assert shown == [{"id": entry.pk, **RULE, "rationale": ""}]

    def approve(*ids):
        body = {"approved": True, "decisions": ids}
        return client.post(f"{url}/review", body, content_type="application/json")

    assert "unknown_decision" in approve(entry.pk + 1).text
    assert approve(entry.pk).status_code == 200
    reject_entry(owner, entry)
    assert (work(run).status, Decision.objects.count()) == ("merged", 0)


def test_a_ledger_with_no_room_leaves_it_pending_and_the_run_lands(run, owner, project):
    for number in range(4):
        Decision.objects.create(
            project=project, trust="approved", type="scope", title=number, content="x" * 4000
        )
    review_run(owner, run, "approved", decisions=[InboxEntry.objects.get().pk])

    assert (work(run).status, Decision.objects.count()) == ("merged", 4)
    assert notes(run)[-1].endswith("waits in Team Memory for an owner.")


def test_only_its_own_boundaries_of_this_run_and_only_five(run, owner, project, start):
    coordinator, vega = agent(run, "Coordinator"), agent(run, "Vega")

    def code_of(author, **fields):
        entry = submit_entry(author, project, **RULE | fields)
        try:
            promote_own_entry(coordinator, entry.pk)
        except Refusal as refusal:
            return refusal.code

    assert code_of(vega) == "not_own_entry"
    assert code_of(owner, agent_name="Coordinator") == "not_own_entry"
    assert code_of(agent(start(), "Coordinator")) == "not_own_entry"
    assert code_of(coordinator, type="learning") == "not_a_boundary"
    codes = [code_of(coordinator, title=f"Rule {number}") for number in range(5)]
    assert codes == [None] * 4 + ["too_many_promoted"]
    with pytest.raises(PermissionDenied):
        promote_own_entry(vega, InboxEntry.objects.get(agent_name="Vega").pk)
