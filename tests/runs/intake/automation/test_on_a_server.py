import pytest

from tests.support.server import wait_for


@pytest.mark.slow
@pytest.mark.usefixtures("migrated")
def test_a_running_server_fires_a_schedule_by_itself(installation, checkout, author):
    author("type: schedule, cron: '* * * * *'")
    server = installation.serve()
    project = server.api("projects", {"origin": "local", "working_directory": str(checkout.path)})
    automation = f"projects/{project['project_id']}/automation"
    server.api(f"{automation}/activate", {})

    log = wait_for(
        lambda: server.api(f"{automation}/firings")["items"], lambda: server.output, pause=1
    )

    assert (log[0]["outcome"], log[0]["source"]) == ("fired", "schedule")
    assert log[0]["task_id"]
