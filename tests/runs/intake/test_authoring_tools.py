"""Agents draft workflows, start runs and ask for tools, with the rights of the run's starter."""

import pytest

from runs.actions import cancel_run, retry_run
from runs.intake.authoring import delegating
from runs.models import Run
from tests.support.model_server import call, calls
from tests.support.runs import work
from tests.support.workflows import notes
from workflows.editor.actions import open_draft, save_draft
from workflows.library.entries import find_file

pytestmark = pytest.mark.whole_runs

FILE = ".agentweaver/workflows/notes.yaml"
RUN_NOTES = call("run_workflow", id="notes", task="More notes")


@pytest.fixture
def use(start, model, checkout):
    """Has an agent make these calls. Returns what it was told."""
    checkout.write({FILE: notes()})

    def make(*tool_calls, run=None):
        asked = len(model.requests)
        model.script(calls(*tool_calls))
        work(run or start("notes"))
        return model.requests[asked + 1].last

    return make


def newest():
    return Run.objects.latest("created_at")


def test_a_draft_is_no_workflow_until_a_person_saves_it(use, owner, project):
    told = use(call("draft_workflow", yaml="id: x"), call("draft_workflow", yaml=notes("new")))

    assert "has no 'name'" in told
    assert find_file(project, "new") is None
    draft = owner.drafts.get()
    assert save_draft(owner, draft, draft.revision, "").id == "new"


def test_an_update_is_a_draft_and_spares_a_persons_edits(use, owner, project, checkout):
    updates = [notes(root=f"version: '{n}'\n") for n in (1, 2)]
    told = use(
        call("read_workflow", id="notes"), *(call("draft_workflow", yaml=u) for u in updates)
    )
    assert "Write the notes." in told
    assert (owner.drafts.get().text, checkout.read(FILE)) == (updates[1], notes())

    open_draft(owner, project, workflow_id="notes", text=notes(root="# Mine\n"))
    assert "unsaved edits" in use(call("draft_workflow", yaml=updates[0]))
    assert "# Mine" in owner.drafts.get().text


def test_an_instance_is_a_draft_too(use, owner, project):
    told = use(call("read_workflow"), call("instantiate_workflow", template="chore", title="Tidy"))

    assert "chore (template)" in told
    workflow = owner.drafts.get().loaded.workflow
    assert (workflow.id, workflow.from_template, find_file(project, "tidy")) == (
        "tidy",
        "chore",
        None,
    )


@pytest.mark.postgresql
def test_a_started_run_shares_the_budget_and_no_approval(use, start, owner, client):
    origin = start("notes")
    Run.objects.update(auto_approve_tools=True)

    use(RUN_NOTES, run=origin)

    run = work(newest())
    assert (run.task, run.status, run.created_by) == ("More notes", "completed", owner)
    assert (run.budget_id, run.auto_approve_tools) == (origin.budget_id, False)
    client.force_login(owner)
    assert origin.get_absolute_url() in client.get(run.get_absolute_url()).text


def test_a_chain_ends_and_a_retry_does_not_renew_it(use, owner):
    use(RUN_NOTES)
    use(RUN_NOTES, run=newest())
    cancel_run(owner, newest())

    assert "ends at 2" in use(RUN_NOTES, run=retry_run(owner, work(newest())))
    assert Run.objects.count() == 4


@pytest.mark.parametrize("limit", ["MAX_PER_BUDGET", "MAX_PER_HOUR"])
def test_the_rate_is_capped(use, monkeypatch, limit):
    monkeypatch.setattr(delegating, limit, 1)
    assert "have started 1" in use(RUN_NOTES, call("run_workflow", id="notes", task="Again"))
    assert Run.objects.count() == 2


def test_an_agent_has_no_right_that_its_starter_has_lost(use, start, project, owner):
    run = start("notes")
    project.memberships.all().delete()

    told = use(
        RUN_NOTES,
        call("draft_workflow", yaml=notes("new")),
        call("request_capability", title="A", why="B"),
        run=run,
    )

    assert told.count("needs the Contributor role") == 3
    assert (Run.objects.count(), owner.drafts.count(), project.tasks.count()) == (1, 0, 0)


def test_a_capability_request_waits_once_in_the_backlog(use, project):
    use(
        *(call("request_capability", title=t, why="To see it.") for t in ("A browser", "a Browser"))
    )

    task = project.tasks.get()
    assert (task.title, task.state) == ("Capability request: A browser", "backlog")
    assert "To see it." in task.description
