"""A real server and a real Gitea, with no webhook between them."""

import pytest

from tests.support.coordination import Team, writes
from tests.support.pull_requests import answers
from tests.support.runs import write
from tests.support.server import wait_for
from tests.support.workflows import notes

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("migrated")]

TRIGGER = """\
trigger: {type: event, event_name: github.issues.labeled, if: [has_label: {label: agent}]}
"""


def test_a_labelled_issue_ends_in_a_merge_that_the_board_shows(installation, gitea, model, page):
    gitea.commit({".agentweaver/workflows/notes.yaml": notes(root=TRIGGER)})
    model.respond_with(team := Team())
    team.does = {
        "Too formal.": [
            write("hello.txt", "Hi.\n"),
            answers("Thanks.", "It says Hi.", subject="Say hi"),
        ],
        "lacks a full stop": [write("hello.txt", "Hello.\n"), answers("Added.", subject="End it")],
        "Write the notes.": writes(hello="Hello\n"),
    }
    installation.environment["AGENTWEAVER_FORGE_POLL_SECONDS"] = "0.5"
    server = installation.serve()
    wish = {"origin": "gitea", "source_repository": gitea.address, "token": gitea.token}
    project = "projects/" + server.api("projects", wish)["project_id"]
    server.api(f"{project}/automation/activate", {})
    page.goto(server.link)
    for label in ("New password", "Repeat it"):
        page.get_by_label(label).fill("battery staple")
    page.get_by_role("button", name="Save and sign in").click()
    page.goto(f"{server.url}/{project}/board/")

    def approve_next():
        def waiting():
            runs = server.api(f"{project}/runs")["items"]
            return next((r["run_id"] for r in runs if r["status"] == "awaiting_review"), None)

        run_id = wait_for(waiting, lambda: server.output)
        server.api(f"runs/{run_id}/review", {"approved": True})
        return server.wait_for_status(run_id, "completed")

    def board_says(word):
        page.locator(".board-card", has_text=word).wait_for(timeout=60_000)

    issue = gitea.open_issue("No greeting", "Please greet the visitors.")
    gitea.label(issue, "agent")
    head = approve_next()["worktree_branch"]
    [number] = gitea.numbers()
    assert any("Please greet the visitors." in request.text for request in model.requests)
    board_says("Pull request open")

    gitea.report(gitea.tip(head), "failure", "prose", "hello.txt lacks a full stop")
    assert approve_next()["task"].startswith("Fix the failing checks")
    gitea.settle()
    gitea.review(number, "changes_requested", "Nearly.", [("hello.txt", 1, "Too formal.")])
    last = approve_next()
    wait_for(lambda: len(gitea.line_comments_on(number)) == 2)
    board_says("Changes requested")

    gitea.review(number, "approved", "Good.")
    gitea.merge(number, "rebase")
    board_says("Merged")

    assert server.api(f"runs/{last['run_id']}")["pull_request_state"] == "merged"
    assert gitea.bare.git("show", "trunk:hello.txt") == "Hi."
    assert gitea.bare.git("log", "-2", "--format=%s", "trunk") == "Say hi\nEnd it"
    assert gitea.call("GET", f"/issues/{issue}")["state"] == "closed"
    assert (gitea.numbers(), len(server.api(f"{project}/runs")["items"])) == ([number], 3)
    assert gitea.call("GET", "/hooks") == []
    assert "Traceback" not in server.output
