import threading

import pytest

from projects.refusals import Conflict
from projects.squads.models import Member
from runs.actions import answer_question, retry_run, review_run
from runs.models import Run
from tests.support.coordination import writes
from tests.support.model_server import call, calls, fail, say
from tests.support.runs import review, work, work_on_threads, write

pytestmark = pytest.mark.whole_runs

FAN = """
id: fan
name: Fan
start: out
nodes:
  - {id: out, type: fan_out}
  - {id: one, type: prompt, prompt: Study one., declared_output_paths: [one.txt]}
  - {id: two, type: prompt, prompt: Study two.}
  - {id: join, type: fan_in}
  - {id: sum, type: prompt, prompt: Sum up.}
  - {id: done, type: terminal}
edges:
  - {from: out, to: one}
  - {from: out, to: two}
  - {from: one, to: join}
  - {from: two, to: join}
  - {from: join, to: sum}
  - {from: sum, to: done}
"""


@pytest.fixture
def fan(start, team, checkout):
    checkout.write({".agentweaver/workflows/fan.yaml": FAN})
    team.does = {"Study one.": writes(one="1")}
    return lambda: start("fan")


def test_only_declared_files_and_ordered_reports_come_back(fan, team, owner, checkout, model):
    team.does = {
        "Study one.": [call("ask_question", question="Slowly?")],
        "Study two.": [*writes(stray="x"), say("Second.")],
    }
    run = work(fan())
    assert (run.status, run.pending_request().kind) == ("in_progress", "workflow_child_work")
    with pytest.raises(Conflict):
        review_run(owner, run, "approved")
    team.does["Study one."] += [*writes(one="1", extra="x"), say("First.")]
    slow = run.children.get(subtask__key="one")
    answer_question(owner, slow, slow.pending_request().pk, "Yes")

    review(owner, work(run))

    [summing] = [request.last for request in model.requests if "Sum up." in request.last]
    assert summing.index("First.") < summing.index("Second.")
    assert checkout.git("show", "--name-only", "--format=") == "one.txt"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (say("Nothing."), "fan_output_missing"),
        (call("run_command", command="ln -s README.md one.txt"), "fan_output_not_regular"),
        (call("run_command", command="seq 200000 > one.txt"), "fan_output_too_large"),
        (fail(401), "model_refused"),
    ],
)
def test_one_bad_branch_fails_the_join(fan, team, reply, reason):
    team.does = {"Study one.": [reply]}

    run = work(fan())

    assert run.children.get(subtask__key="one").status_reason == reason
    assert (run.status_reason, run.has_changes) == ("fan_branch_failed", False)
    assert not run.events.filter(payload__status="child_work_ready").exists()


def test_a_retry_runs_only_the_failed_branch_again(fan, team, owner):
    team.does["Study two."] = [fail(401)]
    run = work(fan())
    del team.does["Study two."]

    assert work(retry_run(owner, run)).status == "awaiting_review"
    assert run.children.count() == 3


def test_a_fan_that_would_overwrite_a_file_spends_nothing(fan, checkout, model):
    checkout.commit({"one.txt": "mine"})

    assert (work(fan()).status_reason, model.requests) == ("fan_output_collision", [])


def test_a_lost_revision_fails_closed(fan, team, owner, checkout):
    team.does["Study two."] = [fail(401)]
    run = work(fan())
    del team.does["Study two."]
    finished = run.children.get(subtask__key="one")
    checkout.git("update-ref", "-d", f"refs/agentweaver/revisions/{finished.pk}")

    assert work(retry_run(owner, run)).status_reason == "output_revision_unavailable"
    assert retry_run(owner, run).retried_from == run


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_product_discovery_researches_both_questions_at_once(start, team, project):
    for role in (
        "customer-researcher",
        "prototype-designer",
        "lead-pm",
        "product-marketing-manager",
    ):
        Member.objects.create(
            project=project, name=role, role_id=role, role_title=role, charter="."
        )
    together = threading.Barrier(2, timeout=60)

    def research(path):
        return [lambda request: (together.wait(), calls(write(path, "Found.")))[1]]

    team.does = {
        "Write only customer-signals.md": research("customer-signals.md"),
        "Write only technical-feasibility.md": research("technical-feasibility.md"),
    }
    run = start("pm-discovery")

    work_on_threads()

    run.refresh_from_db()
    assert run.status == "awaiting_review"
    assert sorted(run.plans.get().subtasks.values_list("agent_name", flat=True)) == [
        "customer-researcher",
        "prototype-designer",
    ]


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_more_parents_than_worker_slots_do_not_deadlock(fan, settings):
    settings.AGENTWEAVER_MAX_RUNS = 2
    for _ in range(3):
        fan()

    work_on_threads()

    assert list(Run.objects.roots().values_list("status", flat=True)) == ["awaiting_review"] * 3
