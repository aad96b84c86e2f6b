import pytest

from tests.support.model_server import say
from tests.support.runs import configure, path_of, review, work, write

pytestmark = pytest.mark.whole_runs

QUESTION = "Shall we <b>drop</b> the table?"
ASK = {"id": "ask", "type": "check", "gate_kind": "human-review", "question": QUESTION}
NODES = {"id": "plan"}, ASK, {"id": "build"}


def test_a_question_stands_before_any_code(run_through, model, owner, client, api, project):
    model.script(say("The plan."), write("a.txt", "a"))
    run = run_through(*NODES)
    client.force_login(owner)

    for url in (run.get_absolute_url(), f"/projects/{project.pk}/board/"):
        assert "Shall we &lt;b&gt;drop&lt;/b&gt; the table?" in client.get(url).text
    asked = api(owner).get(f"/api/runs/{run.pk}").json()["pending_request"]
    assert (asked["message"], asked["details"]["approves_tree"]) == (QUESTION, False)

    api(owner).post(f"/api/runs/{run.pk}/review", {"approved": True})

    assert work(run).pending_request().message == "Review the change."


@pytest.mark.postgresql
def test_a_no_goes_back_with_its_reason(run_through, model, owner):
    run = review(owner, run_through(*NODES), "request-changes", feedback="Keep the table.")

    assert path_of(run) == ["plan", "ask:request-changes", "plan", "ask"]
    assert "Keep the table." in model.requests[1].last


def test_a_plan_with_files_owes_no_checks_and_its_approval_lands_nothing(
    run_through, model, owner, checkout
):
    configure(checkout, checks=["true"])
    model.script(write("plan.md", "The plan."))
    run = run_through(*NODES)
    assert path_of(run) == ["plan", "ask"]

    run = review(owner, run)

    assert path_of(run)[-1] == "landing:review"
    assert not run.proofs.filter(kind="approval").exists()


def test_a_question_after_the_work_is_the_review_of_its_tree(run_through, model, owner):
    model.script(write("a.txt", "a"))

    run = run_through({"id": "build"}, ASK)

    assert path_of(run)[1:] == ["landing:rai:review", "landing:checks:approved", "ask"]
    assert review(owner, run).status == "merged"
