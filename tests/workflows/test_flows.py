"""JSON flows: every rule has an example that breaks it."""

import json

import pytest
from typer.testing import CliRunner

from agentweaver.cli import app
from tests.support.flows import BUILD, CHECK, PLAN, REVIEW, SHIP, SIGN, flow, step
from workflows.flows import convert, is_flow

PROVE = step("analyze", "prove", variant="reproduce")

# The flow, the code of its only error, and what stands on the line that the error names.
BROKEN = [
    (flow(), "missing_field", '"steps"'),
    (flow(*(step("approve", f"a{n}", prompt="?") for n in range(21))), "too_many", '"steps"'),
    (flow(PLAN, schema=2), "invalid_value", '"schema"'),
    (flow(PLAN, name=""), "missing_field", "{"),
    (flow(PLAN, colour="red"), "unknown_key", "colour"),
    (flow(PLAN, limits={"rounds": 1}), "unknown_key", "rounds"),
    (flow(PLAN, limits={"codeStrikes": 4}), "limit_raised", "codeStrikes"),
    (flow(PLAN, limits={"fixerRounds": 3}), "limit_raised", "fixerRounds"),
    (flow(PLAN, limits={"reviewRounds": 4}), "limit_raised", "reviewRounds"),
    (flow(PLAN, PLAN | {"title": "Again"}), "repeated_id", "Again"),
    (flow(PLAN | {"id": "Plan"}), "invalid_value", '"Plan"'),
    (flow(PLAN | {"variant": "spike"}), "unknown_key", "variant"),
    (flow(PLAN | {"title": "x" * 81}), "too_long", "title"),
    (flow(PLAN | {"instructions": "x" * 4001}), "too_long", "instructions"),
    (flow(PLAN, step("fix")), "invalid_value", '"fix"'),
    (flow(step("analyze")), "missing_field", "analyze"),
    (flow(step("analyze", variant="guess")), "invalid_value", "guess"),
    (flow(step("plan")), "missing_field", "plan"),
    (flow(step("plan", brainstorm="maybe")), "invalid_value", "maybe"),
    (flow(PLAN, step("approve", prompt=" ")), "missing_field", "approve"),
    (flow(BUILD, step("check")), "missing_field", "check"),
    (flow(BUILD, CHECK | {"check": "nightly"}), "check_set_missing", "nightly"),
    (flow(PLAN, CHECK), "nothing_to_rework", '"check"'),
    (flow(PLAN, REVIEW), "nothing_to_rework", '"review"'),
    (flow(BUILD, SHIP), "code_unchecked", "implement"),
    (flow(BUILD, CHECK, PROVE), "code_unchecked", "prove"),
    (flow(BUILD, REVIEW, CHECK), "review_too_early", '"review"'),
    (flow(BUILD, CHECK, step("ship", "first"), SHIP), "repeated_ship", "first"),
    (flow(BUILD, SHIP, CHECK), "ship_not_last", '"ship"'),
    (flow(PLAN).replace('"name"', '"schema": 1, "name"'), "repeated_key", '"name"'),
    (flow(PLAN).replace('"Ours"', "Ours"), "invalid_json", "Ours"),
    (flow(PLAN).replace('"Ours"', "[" * 5000), "too_large", "{"),
]


@pytest.mark.parametrize(("text", "code", "marker"), BROKEN, ids=[each[1] for each in BROKEN])
def test_a_broken_rule_is_named_with_its_line_and_a_remedy(text, code, marker):
    loaded = convert(text, ["lint"])

    [error] = loaded.errors
    assert (error.code, loaded.workflow) == (code, None)
    assert marker in text.splitlines()[error.line - 1]
    assert error.remedy


def test_each_step_becomes_its_counterpart():
    build = BUILD | {"instructions": 'Keep "a, ]" // and 🙂', "title": "Build it"}
    text = flow(
        PLAN, SIGN, build, CHECK | {"check": "lint"}, REVIEW, SHIP, limits={"codeStrikes": 1}
    )

    workflow = convert(text, ["lint"]).workflow

    plan, sign, built, check, review, ship = workflow.success_path()
    assert (plan.variant, plan.brainstorm, sign.question) == ("plan", False, "Go on?")
    assert built.prompt.endswith('Notes for this step:\nKeep "a, ]" // and 🙂')
    assert (built.label, check.checks, review.type) == ("Build it", "lint", "peer_review")
    assert (ship.outcome, workflow.land, workflow.limits.code_strikes) == ("success", True, 1)
    back = [workflow.follow(node.id, "request-changes") for node in (sign, check, review)]
    assert back == [plan, built, built]


@pytest.mark.parametrize(
    "steps", [(SIGN, PLAN), (PLAN | {"id": "done"}, SIGN | {"id": "declined"}), (BUILD, CHECK)]
)
def test_a_flow_without_ship_does_not_land(steps):
    loaded = convert(flow(*steps))
    assert (loaded.problems, loaded.workflow.land) == ((), False)


def test_a_flow_reads_the_same_however_it_was_saved():
    clean = flow(BUILD, CHECK, SHIP)
    saved = "\ufeff// Ours\n" + clean.replace("\n", "\r\n").replace("  ", "\t").replace("]", ",]")
    assert is_flow(saved.encode())
    assert convert(saved.encode()).workflow == convert(clean).workflow is not None


def test_a_workflow_written_in_json_is_no_flow():
    assert not is_flow(json.dumps({"id": "a", "nodes": [{"id": "a", "steps": []}]}))


def test_the_check_command_looks_up_check_sets_in_the_project(checkout):
    checkout.write({"flows/a.json": flow(BUILD, CHECK | {"check": "lint"})})
    path = checkout.path / "flows/a.json"

    def check():
        return CliRunner().invoke(app, ["check", str(path)])

    assert "check_set_unverified" in check().output
    checkout.write({".agentweaver/settings.yml": "checks: {unit: [pytest]}"})
    assert (check().exit_code, f"{path}:6:" in check().output) == (1, True)
    checkout.write({".agentweaver/settings.yml": "checks: {lint: [ruff check]}"})
    assert (check().exit_code, "valid: ours" in check().output) == (0, True)


@pytest.mark.parametrize("name", ["Mise à jour", "Mise a\N{COMBINING GRAVE ACCENT} jour"])
def test_an_accented_letter_stays_in_the_id(name):
    assert convert(flow(PLAN, name=name)).workflow.id == "mise-a-jour"
