from datetime import timedelta
from decimal import Decimal
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from projects.llm.providers.models import ModelCall
from projects.models import Project, Role
from runs.models import PendingRequest, Run
from runs.ops.insights.charts import HEIGHT, Column, column_chart, ticks
from tests.support.runs import review

pytestmark = pytest.mark.postgresql


def backdate(row, **ago):
    type(row).objects.filter(pk=row.pk).update(created_at=timezone.now() - timedelta(**ago))
    row.refresh_from_db()
    return row


def ran(project, status="merged", reason="", days=0, **fields):
    run = Run.objects.create(project=project, status=status, status_reason=reason, **fields)
    return backdate(run, days=days)


def waited(run, minutes, kind="review", verdict="", is_open=False, of_tree=True, **fields):
    fields["details"] = {"approves_tree": of_tree}
    step = run.steps.create(node_id="review", visit=run.steps.count())
    answer = {"verdict": verdict} if verdict else {}
    request = PendingRequest.objects.create(run=run, step=step, kind=kind, answer=answer, **fields)
    backdate(request, minutes=minutes)
    if not is_open:
        request.closed_at = request.created_at + timedelta(minutes=minutes)
        request.save()


def called(project, run=None, cost=None, model="local", agent="Vega", days=0, tokens=1000):
    call = ModelCall.objects.create(
        project=project,
        run_id=run and run.pk,
        model=model,
        agent_name=agent,
        input_tokens=tokens,
        output_tokens=tokens // 10,
        cost=cost and Decimal(cost),
    )
    backdate(call, days=days)


@pytest.fixture
def figures(api, viewer, project):
    return lambda **query: api(viewer).get(f"/api/projects/{project.pk}/insights", query).json()


@pytest.fixture
def dashboard(client, viewer, project):
    client.force_login(viewer)
    return lambda **query: client.get(f"/projects/{project.pk}/insights/", query)


def test_runs_are_counted_by_outcome_without_their_children(project, figures):
    parent = ran(project)
    ran(project, "assemble_ready", parent=parent)
    ran(project, "completed", "pull_request_opened", days=6)
    ran(project, "completed", "no_changes")
    for status in ["failed", "declined", "cancelled", "paused"]:
        ran(project, status)
    ran(project, days=7)

    week = figures(days=7)
    assert week["outcomes"] == {
        "delivered": 2,
        **dict.fromkeys(["not_delivered", "declined", "cancelled", "failed", "unfinished"], 1),
    }
    assert [day["outcomes"]["delivered"] for day in week["by_day"]] == [1, 0, 0, 0, 0, 0, 1]
    assert (week["runs"], figures()["runs"]) == (7, 8)


def test_a_first_pass_is_a_reviewed_run_that_was_never_sent_back(project, figures):
    assert figures()["first_pass"]["rate"] is None
    for verdicts in [["approved"], ["approved", "request-changes", "approved"], ["declined"], [""]]:
        run = ran(project)
        for verdict in verdicts:
            waited(run, 1, verdict=verdict)

    assert figures()["first_pass"] == {"reviewed": 3, "approved": 1, "rate": 1 / 3}


def test_a_withdrawn_review_is_no_refusal(project, figures):
    waited(run := ran(project), 1)
    run.requests.update(answer={"verdict": ""})
    waited(run, 1, verdict="approved")
    assert figures()["first_pass"] == {"reviewed": 1, "approved": 1, "rate": 1}


def test_a_run_that_is_out_of_turns_has_failed(project, figures):
    ran(project, "max_turns", "turn_limit_reached")
    assert {name for name, count in figures()["outcomes"].items() if count} == {"failed"}


def test_a_sign_off_on_a_plan_neither_passes_nor_fails_a_run(project, figures):
    waited(ran(project, "failed"), 1, verdict="approved", of_tree=False)
    waited(replanned := ran(project), 1, verdict="request-changes", of_tree=False)
    waited(replanned, 1, verdict="approved")

    assert figures()["first_pass"] == {"reviewed": 1, "approved": 1, "rate": 1}


def test_only_waits_for_people_are_timed(project, figures):
    run = ran(project)
    waited(run, 10)
    waited(run, 20, "question")
    waited(run, 500, "workflow_child_work")
    waited(run, 500, "rate_limited", wake_at=timezone.now())
    waited(run, 90, is_open=True)

    waiting = figures()["waiting"]
    assert (waiting["count"], waiting["still_open"], waiting["median_seconds"]) == (3, 1, 1200)
    assert waiting["longest_seconds"] // 3600 == 1
    assert figures()["waiting_by_kind"]["question"]["total_seconds"] == 1200


def test_every_breakdown_adds_up_and_a_child_spends_for_its_parents_workflow(project, figures):
    parent = ran(project, workflow_id="bug-fix")
    called(project, parent, "1.50", "hosted")
    called(project, ran(project, parent=parent, workflow_id="one-step"), agent="Lyra", days=1)
    called(project, None, "0.25", "hosted", agent="")

    found = figures()
    assert [(s["name"], s["usage"]["cost_usd"]) for s in found["by_workflow"]] == [
        ("bug-fix", 1.5),
        ("", 0.25),
    ]
    assert [s["usage"]["cost_usd"] for s in found["by_model"]] == [1.75, None]
    assert found["usage"]["unpriced_calls"] == 1
    for key in ["by_day", "by_workflow", "by_agent", "by_model", "by_project"]:
        assert sum(each["usage"]["input_tokens"] for each in found[key]) == 3000


def test_a_real_run_shows_in_every_figure(owner, in_review, figures):
    review(owner, in_review)

    found = figures()
    assert (found["outcomes"]["delivered"], found["first_pass"]["rate"]) == (1, 1)
    assert (found["waiting"]["count"], found["by_workflow"][0]["name"]) == (1, "default")
    assert found["usage"]["calls"] == in_review.usage().calls > 0


def test_unpriced_calls_never_show_as_free(project, dashboard):
    called(project, ran(project), model="<b>local</b>")

    page = dashboard().text
    assert "$0" not in page
    assert "Unpriced" in page
    assert "&lt;b&gt;local" in page


def test_an_empty_period_says_so_and_a_wrong_one_is_refused(dashboard, figures):
    assert "No runs in the last 90 days" in dashboard(days=90).text
    assert dashboard(days="9" * 50).status_code == 400
    assert "days" in figures(days=8)["fields"]


def test_the_number_of_queries_does_not_grow(project, dashboard):
    def queries(runs, days):
        for number in range(runs):
            run = ran(project, days=number, workflow_id=f"w{number}")
            called(project, run, "1", f"m{number}", f"a{number}", days=number)
            waited(run, 5, verdict="approved")
        with CaptureQueriesContext(connection) as captured:
            assert dashboard(days=days).status_code == 200
        return len(captured)

    assert queries(1, days=7) == queries(12, days=90)


def test_figures_hold_only_the_readers_projects_and_no_demo(api, client, project, outsider):
    called(project, ran(project))
    for name, origin in [("Theirs", "blank"), ("Demo", "demo")]:
        other = Project.objects.create(name=name, origin=origin)
        other.memberships.create(user=outsider, role=Role.VIEWER)
        called(other, ran(other))
    client.force_login(outsider)

    found = api(outsider).get("/api/insights").json()
    assert (found["runs"], [share["name"] for share in found["by_project"]]) == (1, ["Theirs"])
    assert "Notes" not in client.get("/insights/").text
    assert client.get(f"/projects/{project.pk}/insights/").status_code == 404
    assert api(outsider).get(f"/api/projects/{project.pk}/insights").status_code == 404


@pytest.mark.parametrize(
    ("highest", "expected"), [(0, [0, 1]), (3, [0, 1, 2, 3]), (870, [0, 500, 1000])]
)
def test_an_axis_has_round_steps(highest, expected):
    assert ticks(highest, 1) == expected


def test_columns_are_stacked_to_scale():
    chart = column_chart("Runs", [Column("<Mon>", {"a": 1, "b": 3}, "{tip}")], str)

    bars = ElementTree.fromstring(chart).findall(".//rect[@y]")
    assert [(float(bar.get("y")), float(bar.get("height"))) for bar in bars] == [
        (HEIGHT * 0.75, HEIGHT * 0.25),
        (0, HEIGHT * 0.75),
    ]
