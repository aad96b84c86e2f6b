"""A worker process is killed with SIGKILL at each point where a parent hands work over."""

import multiprocessing
import os
import pkgutil
import signal

import pytest
from django.db import connections
from django.utils import timezone

from runs.engine.context import StepContext
from runs.models import Run
from tests.runs.coordinator.children.test_fans import FAN
from tests.runs.coordinator.children.test_for_each import for_each, students  # noqa: F401
from tests.runs.steps.test_called_workflows import caller
from tests.runs.steps.test_tries import acting
from tests.support.coordination import part, writes
from tests.support.model_server import call
from tests.support.runs import work

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]


def kill_after(run, target):
    """Work in a forked process, which dies once ``target`` has first returned.

    A call that is given a child's step does not count.
    """

    def doomed():
        module, name = target.split(":")
        owner = pkgutil.resolve_name(module)
        function = getattr(owner, name)

        def fatal(*arguments, **options):
            result = function(*arguments, **options)
            if not any(isinstance(each, StepContext) and each.run.parent_id for each in arguments):
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        setattr(owner, name, fatal)
        work(run)

    connections.close_all()
    process = multiprocessing.get_context("fork").Process(target=doomed)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    Run.objects.exclude(lease_owner="").update(claimable_at=timezone.now())


def assert_finished_once(run):
    assert (work(run).status, run.children.count()) == ("awaiting_review", 2)
    assert run.events.filter(type="subtask.dispatched").count() == 2
    assert run.events.filter(payload__status="child_work_ready").count() == 1


@pytest.mark.parametrize(
    "target",
    [
        "runs.coordinator.children.dispatch:wake_workers",  # As a child is being made.
        "runs.coordinator.children.dispatch:_start_child",  # Between two children.
        "runs.steps.control:retain",
        "runs.steps.fan:move_to",
        "runs.steps.fan:complete",
    ],
)
def test_a_fan_survives(start, team, checkout, target):
    checkout.write({".agentweaver/workflows/fan.yaml": FAN})
    team.does = {"Study one.": writes(one="1")}
    run = start("fan")

    kill_after(run, target)

    assert_finished_once(run)
    assert checkout.git("show", f"{run.tree_hash}:one.txt") == "1"


@pytest.mark.parametrize(
    "target",
    [
        "runs.steps.coordination:save_plan",
        "runs.coordinator.children.merging:merge_commits",
        "runs.agents.scope_enforcement:converse",  # The one that resolves the conflict.
        "runs.coordinator.producing:move_to",
    ],
)
def test_a_plan_and_its_assembly_survive(coordinate, team, checkout, model, target):
    team.parts = [part("a"), part("b")]
    team.does = {"resolve the": writes(x="ab"), "Do a.": writes(x="a"), "Do b.": writes(x="b")}
    run = coordinate()

    kill_after(run, target)

    assert_finished_once(run)
    assert (run.plans.count(), checkout.git("show", f"{run.tree_hash}:x.txt")) == (1, "ab")
    assert len({request.text for request in model.requests}) == len(model.requests)


@pytest.mark.parametrize(
    "target",
    [
        "runs.steps.control:replacing",  # As the called workflow gets its inputs.
        "runs.coordinator.children.dispatch:_start_child",
        "runs.steps.fan:cancel_children",  # As the join stops what it no longer needs.
        "runs.steps.fan:complete",
    ],
)
def test_a_called_for_each_survives(start, students, checkout, target):  # noqa: F811
    limits = {"fan_out": {"max_parallel": 2}, "fan_in": {"min_successes": 2}}
    inner = for_each("{{ names }}", inputs=[{"key": "names"}], **limits)
    checkout.write({".agentweaver/workflows/many.yaml": inner.text})
    students.does = {"notes/a.md": [call("ask_question", question="?")]}
    run = start(caller({"c": "workflow, workflow: many, inputs: {names: [a, b, c, d]}"}, "c>done"))

    kill_after(run, target)

    assert (work(run).status, run.children.count()) == ("awaiting_review", 3)
    files = checkout.git("diff", "--name-only", *run.diff_range)
    assert files.split() == ["notes/b.md", "notes/c.md"]


@pytest.mark.parametrize("target", ["runs.steps.tries:abandon", "runs.steps.tries:move_to"])
def test_a_kill_neither_adds_a_try_nor_loses_one(start, checkout, monkeypatch, target):
    monkeypatch.setattr("runs.steps.tries.FIRST_WAIT_SECONDS", 0)
    run = start(acting("echo x >> log.txt; exit 1", "retries: 2"))

    kill_after(run, target)

    assert (work(run).status_reason, run.steps.count()) == ("action_failed", 3)
    assert run.events.filter(type="tool.call").count() == 3
