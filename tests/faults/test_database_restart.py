"""PostgreSQL crashes and comes back under a server whose runs are in mid-step."""

import pytest

from tests.support.model_server import call, hang, say
from tests.support.runs import agreeable, write
from tests.support.server import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.own_database]


def test_runs_go_on_when_the_database_is_back(postgres, installation, checkout, model):
    installation.environment |= model.environment()
    installation.environment["AGENTWEAVER_DATABASE_URL"] = postgres.url
    installation.environment["AGENTWEAVER_LEASE_SECONDS"] = "5"
    model.respond_with(agreeable)
    model.script(
        write("hello.txt", "Hello\n"),
        call("run_command", command="echo once >> hello.txt"),
        hang(then=say("This answer finds no database.")),
        hang(then=say("This one finds it back.")),
    )
    server = installation.serve()
    run_id = server.start_run(checkout)
    model.wait_for_requests(3)

    postgres.crash()
    model.release()
    wait_for(lambda: "The database is not answering" in server.output)
    postgres.start()
    model.wait_for_requests(4)
    postgres.crash()
    postgres.start()
    model.release()

    server.wait_for_status(run_id, "awaiting_review")
    postgres.crash()
    postgres.start()
    server.api(f"runs/{run_id}/review", {"approved": True})
    run = server.wait_for_status(run_id, "merged")

    assert checkout.read("hello.txt") == "Hello\nonce\n"
    assert checkout.git("rev-list", "--count", "HEAD") == "2"
    texts = [request.text for request in model.requests]
    assert len(set(texts)) == run["usage"]["calls"]
    # The answer that found no database is asked for again, unless its wait for the pool saved it.
    assert {text for text in texts if texts.count(text) > 1} <= {texts[2]}
    sequences = [event["sequence"] for event in server.api(f"runs/{run_id}/events")]
    assert sequences == list(range(1, len(sequences) + 1))
    assert len(checkout.git("worktree", "list").splitlines()) == 1
