import signal

import pytest

from tests.support.model_server import call, hang
from tests.support.server import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.postgresql, pytest.mark.usefixtures("migrated")]

SLEEP = "sleep 3217"
SUGGESTION = call("submit", rationale="It needs polish.", roles=[{"id": "editor"}])


def new_project(server, name):
    return "projects/" + server.api("projects", {"name": name})["project_id"]


def ask_for_a_team(server, project):
    wish = {"mode": "free_text", "goal": "Publish sonnets"}
    return server.api(f"{project}/casting/proposals", wish)["status_url"].removeprefix("/api/")


def test_trials_and_model_jobs_hold_up_no_short_task(installation, checkout, model):
    model.respond_with(hang())
    server = installation.serve()
    slow = [new_project(server, name) for name in ("One", "Two")]
    for project in slow:
        server.api(f"{project}/trials", {"checks": [SLEEP], "without_sandbox": True})
    wait_for(lambda: sum(row[2] == SLEEP for row in server.family().values()) == 2)
    for project in slow:
        ask_for_a_team(server, project)
    notes = server.api("projects", {"origin": "local", "working_directory": str(checkout.path)})

    server.api(f"projects/{notes['project_id']}/sessions", {"focus_area": "Greetings"})

    wait_for((checkout.path / ".squad/identity/now.md").exists)
    model.wait_for_requests(2)
    assert [server.api(f"{each}/trials")["items"][0]["status"] for each in slow] == ["running"] * 2


@pytest.mark.parametrize(("how", "lease"), [("kill", "3"), ("interrupt", "3600")])
def test_the_jobs_of_a_stopped_server_are_carried_out_by_the_next(installation, model, how, lease):
    installation.environment["AGENTWEAVER_LEASE_SECONDS"] = lease
    model.respond_with(hang())
    server = installation.serve()
    project = new_project(server, "Sonnets")
    jobs = [ask_for_a_team(server, project) for _ in range(4)]
    model.wait_for_requests(2)

    if how == "kill":
        server.kill_everything()
    else:
        server.send(signal.SIGINT)
        assert server.finish() == 0
    model.respond_with(SUGGESTION)
    server = installation.serve()

    wait_for(lambda: {server.api(job)["status"] for job in jobs} == {"completed"})
    assert "Traceback" not in server.output
