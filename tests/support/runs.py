"""Starting runs and driving them as a worker would."""

import time
from itertools import pairwise

import pytest
import yaml

from projects.squads.actions import cast_starter_squad
from runs.actions import decide_tool_approval, review_run, start_run
from runs.models import Event, Run
from runs.worker.claiming import claim
from runs.worker.driver import Driver
from runs.worker.walk import drive
from tests.support.model_server import call, say
from tests.workflows.sources import MINIMAL, graph
from workflows.library.entries import Entry


def work(run):
    """Drive the run and its children on this thread, one at a time, until each ends or waits."""
    while leases := claim(Run.objects.family_of(run.pk), "test", 1):
        drive(leases[0])
    run.refresh_from_db()
    return run


def work_until(condition, driver=None, timeout=60):
    """Drive every due run on threads, as a worker does. Needs a transactional database."""
    driver = driver or Driver()
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "The runs never got that far."
        driver.tick(Run.objects.all())
        time.sleep(0.02)
    return driver


def work_on_threads():
    """Until no run is due or held."""
    work_until(lambda: not Run.objects.exclude(claimable_at=None).exists()).retire()


def review(user, run, verdict="approved", **answer):
    review_run(user, run, verdict, **answer)
    return work(run)


def path_of(run):
    return [":".join(filter(None, [s.node_id, s.verdict])) for s in run.steps.all()]


def setups(run):
    """How many setup commands have run for it and its children."""
    family = Run.objects.family_of(run.pk)
    finished = Event.objects.filter(run__in=family, type="command.finished")
    return finished.filter(payload__purpose="setup").count()


def decide(user, run, approved=True, **more):
    decide_tool_approval(user, run, run.pending_request().pk, approved=approved, **more)
    return work(run)


def write(path, content):
    return call("write_file", path=path, content=content)


def verdict(word, feedback="Looked at it."):
    return call("submit_verdict", verdict=word, feedback=feedback)


def agreeable(request):
    """Passes every gate, and finishes every turn at once."""
    if "submit_verdict" not in request.tools:
        return say("Done.")
    return verdict("approved" if "request-changes" in str(request.body["tools"]) else "pass")


def one_step(node=None, **root):
    """A workflow of one agent step, with these fields on the step and on the workflow."""
    document = yaml.safe_load(MINIMAL) | root
    document["nodes"][0] |= node or {}
    return Entry.from_text(yaml.safe_dump(document), "tidy.yaml")


def with_go_ahead():
    ask = "check, gate_kind: human-review, question: Go?, branches: [approved, declined]"
    nodes = {"plan": "prompt", "ok": ask, "build": "prompt", "done": "terminal"}
    edges = "plan>ok ok>build:approved ok>done:declined build>done"
    return Entry.from_text(graph(nodes, edges), "sample.yaml")


def peer_reviewed(peer="", **root):
    """A workflow of one agent step and a peer review, which has these fields."""
    nodes = {"work": "prompt", "peer": f"peer_review, {peer}".rstrip(", "), "done": "terminal"}
    text = graph(nodes, "work>peer peer>done:approved peer>work:request-changes")
    return Entry.from_text(yaml.safe_dump(yaml.safe_load(text) | root), "sample.yaml")


def conditions(count):
    """A chain of steps that each test one value, which is as near to nothing as a node gets."""
    ids = [*(f"n{number}" for number in range(count)), "done"]
    nodes = dict.fromkeys(ids[:-1], "condition, key: task, value: x") | {"done": "terminal"}
    edges = [f"{a}>{b}:{when}" for a, b in pairwise(ids) for when in ("yes", "no")]
    return Entry.from_text(graph(nodes, " ".join(edges)), "chain.yaml")


def configure(checkout, **settings):
    checkout.write({".agentweaver/settings.yml": yaml.safe_dump(settings)})


@pytest.fixture(autouse=True)
def one_review_at_a_time(request, monkeypatch):
    """Queued replies need an order, and another thread cannot see into a test's transaction."""
    if "side_by_side" not in request.fixturenames:
        monkeypatch.setattr("runs.engine.routing.side_by_side.MAX_REVIEWS", 1)


@pytest.fixture
def side_by_side(transactional_db):
    """Reviews run on threads, as they do outside tests. Answer them with ``respond_with``."""


@pytest.fixture
def start(project, owner, model):
    """Starts a run. Once the model's script is used up, the model agrees to everything."""
    cast_starter_squad(project)
    model.respond_with(agreeable)
    return lambda workflow="", task="Add a greeting": start_run(owner, project, task, workflow)


@pytest.fixture
def in_review(start, model):
    """A run of the default workflow that added hello.txt and waits for review."""
    model.script(write("hello.txt", "Hello\n"))
    return work(start())
