from random import Random

import pytest
from django.urls import reverse

from tests.workflows.sources import MINIMAL
from workflows.editor.dry_run import dry_run
from workflows.editor.gestures import GESTURES
from workflows.editor.operations.presets import PRESETS
from workflows.library.entries import built_in_workflows

BUILT_INS = {entry.id: entry for entry in built_in_workflows()}
HALF_BUILT = [
    "nodes: 7",
    "nodes: [7, {id: work}, {id: work, type: nonsense}, {type: prompt}]\nedges: [7, {from: work}]",
    "nodes: [{id: work, type: check}, {id: f, type: fan_out}]\n"
    "edges: [{from: work, to: f, when: x}]",
    "nodes: [{id: work, type: prompt, prompt: [a], branches: b}]\nedges: {a: b}\ntrigger: 7",
    "nodes: [{id: work, type: publish}]\ntriggers: [{type: schedule, interval: hourly}]",
    "nodes: [{id: work, type: fan_out}]\nedges: [{from: work, to: work}, {from: work, to: work}]",
    "- a list",
]


def test_a_new_unconnected_step_is_drawn_with_its_problem(do):
    screen = do("add_step", preset="peer_review").context["screen"]
    assert screen.canvas.selected.node_id == "peer-review"
    assert screen.canvas.marks["peer-review"].word == "Not connected"


def test_the_last_good_graph_stays_while_the_text_does_not_parse(client, draft, do):
    do("retype", text="broken: [")
    do("retype", text="broken: [[")
    page = client.get(draft.get_absolute_url()).text
    assert "is-stale" in page
    assert 'data-node="work"' in page
    assert "Fix the YAML first" in do("add_step", preset="prompt").text


def test_build_and_test_is_offered_once_among_the_four_groups(client, draft, do):
    page = client.get(draft.get_absolute_url())
    groups = [group for group, _ in page.context["screen"].palette]
    assert groups == ["Reviewers & gates", "Agent steps", "Actions", "Flow control"]
    assert page.text.count("Build &amp; Test") == 1


def test_connecting_asks_only_for_verdicts_that_may_lead_there(draft, do):
    do("add_step", preset="human-review")
    asked = do("connect", node="human-review", target="done").context["reply"]
    assert [each[0] for each in asked.details["verdicts"]] == ["approved", "declined"]
    do("connect", node="human-review", target="done", when="declined")
    assert draft.loaded.sketch.verdicts("human-review") == ("declined",)
    assert "cannot lead to" in do("connect", node="done", target="work").text


def test_a_refused_value_stays_in_its_field_with_the_reason(draft, do):
    response = do("set_field", part="node", node="work", field="id", value="done")
    form = response.context["screen"].selection.form
    assert (form["id"].value(), form.errors["id"]) == (
        "done",
        ["Another node already has the id 'done'."],
    )
    long = do("set_field", part="node", node="work", field="prompt", value="x" * 16_385)
    assert "at most 16384 characters" in long.text
    assert not draft.is_edited


def test_a_branch_names_its_output_files_one_on_each_line_up_to_the_limit(draft, do):
    do("add_step", preset="fan_out", node="work")
    field = {"part": "node", "node": "first-branch", "field": "declared_output_paths"}
    do("set_field", **field, value="a.md\r\n\r\n notes/b.md ")
    assert "Name at most 64." in do("set_field", **field, value="c.md\n" * 65).text
    assert draft.loaded.workflow.node("first-branch").declared_output_paths == (
        "a.md",
        "notes/b.md",
    )


def test_an_error_in_the_draft_is_shown_at_its_field(do):
    do("add_schedule")
    response = do("set_field", part="schedule", field="time_of_day", value="25:00")
    assert "'25:00'" in response.context["screen"].schedule.errors["time_of_day"][0]
    assert "Next firings" not in response.text


def test_a_role_that_the_squad_lacks_is_a_warning(do):
    response = do("retype", text=MINIMAL.replace("type: prompt", "type: prompt\n    role: poet"))
    assert response.context["screen"].canvas.marks["work"].word == "Not in the squad"


def test_switching_the_layout_never_changes_the_text(draft, do):
    do("retype", text=BUILT_INS["bug-fix"].text)
    revision = draft.revision
    grid, stairs = (
        do("look", layout=name).context["screen"].canvas.editing.layout
        for name in ["grid", "staircase"]
    )
    assert grid.cards != stairs.cards
    assert draft.revision == revision


def test_the_viewer_offers_the_staircase_too(client, project, viewer):
    client.force_login(viewer)
    url = reverse("workflows:detail", args=[project.pk, "bug-fix"])
    grid, stairs = (
        client.get(url + query).context["layout"] for query in ["", "?layout=staircase"]
    )
    assert grid.height < stairs.height


def test_markup_in_a_draft_stays_text(draft, do):
    markup = '"><img src=x>'
    for field in ["label", "prompt", "id"]:
        do("set_field", part="node", node="work", field=field, value=markup)
    assert draft.loaded.workflow.start == markup
    for name in ["look", "choose_step", "choose_name", "choose_target", "review_save"]:
        assert "<img src=x" not in do(name, node=markup).text
    assert "<img src=x" not in do("look", tab="dry-run").text


def test_a_dry_run_follows_the_chosen_verdicts_through_a_fan_and_a_loop():
    workflow = BUILT_INS["pm-discovery"].workflow
    waiting = dry_run(workflow, ["pass", "request-changes", "pass", "nonsense"])
    assert [visit.node.label for visit in waiting.visits] == [
        *["Start research", "Customer signals", "Technical feasibility", "Join research"],
        *["Synthesis", "Stakeholder review", "Human review"] * 2,
    ]
    assert [word for word, _ in waiting.choices] == ["approved", "request-changes", "declined"]
    ended = dry_run(workflow, ["pass", "declined"])
    assert (ended.visits[-1].node.outcome, ended.choices) == ("declined", [])


def test_a_dry_run_names_the_agent_and_the_prompt(project, do):
    do("add_step", preset="prompt", role="qa-engineer", node="work")
    do("set_field", part="node", node="qa-engineer", field="prompt", value="Try to break it.")
    page = do("look", tab="dry-run").text
    assert f"{project.members.get(role_id='qa-engineer').name} (QA Engineer)" in page
    assert '<pre class="code wrap">Try to break it.</pre>' in page


def test_a_dry_run_does_not_give_a_review_to_the_lead(do):
    do("retype", text=BUILT_INS["content-authoring"].text)
    page = do("look", tab="dry-run", verdicts="review").text
    assert "A member who did not write the change" in page


def random_gesture(random, draft):
    sketch = draft.last_sketch()
    ids = ["", "absent", *(list(sketch.nodes_by_id) * 3)]
    fields = ["id", "type", "gate_kind", "branches", "start", "to", "when", "interval", "target"]
    words = ["", "check", "rai", "fan_out", "pass", "weekly", "9" * 30, *ids]
    return random.choice([*GESTURES, *["add_step", "set_field", "connect"] * 4]), {
        "node": random.choice(ids),
        "edge": random.choice(["", "0", "1", "99"]),
        "target": random.choice(ids),
        "id": random.choice(words),
        "preset": random.choice(list(PRESETS)),
        "part": random.choice(["workflow", "schedule", "node", "node", "edge"]),
        "field": random.choice(fields),
        "value": random.choice(words),
        "when": random.choice(["approved", "pass", "revise"]),
        "tab": random.choice(["inspector", "inspector", "dry-run"]),
        "layout": random.choice(["grid", "staircase"]),
    }


@pytest.mark.slow
@pytest.mark.parametrize("text", [MINIMAL, *HALF_BUILT], ids=range(len(HALF_BUILT) + 1))
def test_any_gesture_on_any_draft_is_carried_out_or_refused_whole(draft, do, text):
    random = Random(text)
    do("retype", text=text)
    for _ in range(40):
        before = draft.text
        name, values = random_gesture(random, draft)
        status = do(name, text=text, **values).status_code
        assert status == 200 or (status in (409, 422) and draft.text == before)


def test_deleting_a_step_says_where_its_rework_has_gone(do):
    do("add_step", preset="prompt", node="work")
    do("add_step", preset="peer_review", node="agent-step")

    assert "Rework now goes to “work”." in do("delete", node="agent-step").text
    assert "No agent step is left" in do("delete", node="work").text
