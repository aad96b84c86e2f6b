"""Model calls outside a step."""

import pytest

from memory.decisions.models import InboxEntry
from memory.scribe.filing import catch_up
from memory.scribe.models import RunLog
from projects.jobs.models import Job
from projects.jobs.worker import carry_out
from runs.guardrails.actions import add_guardrail
from tests.support.jobs import COLOUR, deliver_jobs
from tests.support.model_server import call
from tests.support.runs import one_step, review, work, write

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def guard(owner, project):
    def add(action, *stages, **fields):
        fields |= {"slug": "codename", "patterns": ["heron"]}
        add_guardrail(owner, project, action=action, stages=stages, **fields)

    return add


@pytest.fixture
def ask(owner, project, model):
    def for_a_colour(prompt):
        job = Job.objects.create(
            kind=COLOUR.name, user=owner, project=project, input={"prompt": prompt}
        )
        carry_out(job.pk)
        job.refresh_from_db()
        return job

    return for_a_colour


def test_the_call_for_lessons_has_the_runs_guardrails(start, model, guard, owner, project):
    guard("redact", "prompt", "output")
    model.script(write("a.txt", "a"))
    run = work(start(one_step({"guardrails": ["codename"]})))
    review(owner, review(owner, run, "request-changes", feedback="Never name Heron."))
    model.script(call("submit", lessons=[{"setback": 1, "title": "Hush", "content": "No Heron."}]))

    catch_up(project)
    deliver_jobs()

    assert "Never name [redacted: codename]." in model.requests[-1].text
    assert "Heron" not in model.requests[-1].text
    assert InboxEntry.objects.get().content == "No [redacted: codename]."
    assert RunLog.objects.get().problem == ""


def test_a_blocked_prompt_fails_the_job_before_the_call(ask, model, guard):
    guard("block", "prompt", always_on=True)

    assert (ask("As a heron").failure["code"], model.requests) == ("guardrail_blocked", [])


def test_a_blocked_answer_fails_the_job_and_is_not_quoted(ask, model, guard):
    guard("block", "output", always_on=True)
    model.script(call("submit", name="heron"), call("submit", name="heron"))

    failure = ask("Name a colour").failure

    assert failure["code"] == "guardrail_blocked"
    assert "heron" not in failure["message"]


def test_a_guardrail_that_is_not_always_on_leaves_other_jobs_alone(ask, model, guard):
    guard("block", "prompt", "output")
    model.script(call("submit", name="red"))

    assert ask("As a heron").status == "completed"
