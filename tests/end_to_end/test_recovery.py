import signal

import pytest

from tests.support.model_server import call, hang, say
from tests.support.runs import write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("migrated")]

FILE = ".agentweaver/workflows/greet.yaml"
WORKFLOW = """\
id: greet
name: Greet
start: draft
nodes:
  - {id: draft, type: prompt, prompt: Draft the greeting.}
  - {id: polish, type: prompt, prompt: Polish the greeting.}
  - {id: done, type: terminal}
edges:
  - {from: draft, to: polish}
  - {from: polish, to: done}
"""


@pytest.mark.postgresql
def test_a_run_survives_kill_9_of_everything_and_the_loss_of_its_workflow_file(
    installation, checkout, model
):
    installation.environment["AGENTWEAVER_LEASE_SECONDS"] = "5"
    checkout.write({FILE: WORKFLOW})
    model.script(
        write("hello.txt", "Hello\n"),
        call("run_command", command="echo once >> hello.txt"),
        hang(),
        say("Drafted."),
    )
    server = installation.serve()
    run_id = server.start_run(checkout, workflow_id="greet")
    model.wait_for_requests(3)

    server.kill_everything()
    (checkout.path / FILE).unlink()
    server = installation.serve()

    server.wait_for_status(run_id, "awaiting_review")
    server.api(f"runs/{run_id}/review", {"approved": True})
    run = server.wait_for_status(run_id, "merged")

    assert checkout.read("hello.txt") == "Hello\nonce\n"
    assert [step["node_id"] for step in run["steps"]][:2] == ["draft", "polish"]
    assert "Polish the greeting." in model.requests[4].text
    # Only the call in flight was made again.
    texts = [request.text for request in model.requests]
    assert texts[2] == texts[3]
    assert len(set(texts)) == len(texts) - 1 == run["usage"]["calls"]
    assert len(server.api(f"runs/{run_id}/events?type=run.recovered")) == 1


def test_after_ctrl_c_the_next_server_need_not_wait_for_the_lease(installation, checkout, model):
    installation.environment["AGENTWEAVER_LEASE_SECONDS"] = "3600"
    model.script(write("hello.txt", "Hello\n"), hang())
    server = installation.serve()
    run_id = server.start_run(checkout)
    model.wait_for_requests(2)

    server.send(signal.SIGINT)
    assert server.finish() == 0

    run = installation.serve().wait_for_status(run_id, "awaiting_review")
    assert run["usage"]["calls"] == len(model.requests) - 1


def test_a_killed_terminal_run_is_resumed_from_its_journal(installation, checkout, model):
    installation.environment["AGENTWEAVER_LEASE_SECONDS"] = "5"
    model.script(write("hello.txt", "Hello\n"), hang())
    killed = installation.start("run", "--as-drawn", "Add a greeting", "--repo", checkout.path)
    model.wait_for_requests(2)
    run_id = killed.expect(r"run +([0-9a-f-]{36})")[1]
    killed.kill_everything()

    resumed = installation.start("run", "--resume", run_id)

    assert resumed.finish("a\n") == 0, resumed.output
    assert model.requests[2].text == model.requests[1].text
    assert checkout.read("hello.txt") == "Hello\n"
