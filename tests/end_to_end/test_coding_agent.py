import pytest

from tests.support.coding_agents import agreeable_agent, own_write
from tests.support.model_server import calls, hang, say
from tests.support.server import living, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("migrated")]


def test_opencode_reloads_its_conversation_after_kill_9_and_cancel_ends_it(
    installation, opencode, checkout, model
):
    installation.environment |= opencode | {"AGENTWEAVER_LEASE_SECONDS": "5"}
    model.respond_with(agreeable_agent)
    model.script(calls(say("First the file."), own_write("hello.txt", "Hello\n")), hang(), hang())
    server = installation.serve()
    run_id = server.start_run(checkout)
    model.wait_for_requests(2, timeout=180)

    server.kill_everything()
    server = installation.serve()
    resumed = model.wait_for_requests(3, timeout=180)[2]

    assert "First the file." in resumed.text
    assert resumed.text.count("# How to work") == 1
    agents = {pid for pid, row in server.family().items() if row[2].endswith(" acp")}
    assert agents

    server.api(f"runs/{run_id}/cancel", {})
    server.wait_for_status(run_id, "cancelled")
    wait_for(lambda: agents.isdisjoint(living()))
    assert len(model.requests) == 3
