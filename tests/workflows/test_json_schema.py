"""The generated reference page and JSON Schema."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from tests.workflows.sources import MINIMAL, valid
from workflows.editor.starter import STARTER
from workflows.language import dump, load
from workflows.library.entries import built_in_templates, built_in_workflows
from workflows.reference import reference_files

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "docs/workflow.schema.json").read_text())
SCHEDULE = "trigger: {type: schedule, %s}"
EVENT = "trigger: {type: event, event_name: github.issues.opened, if: [%s]}"


def complaints(text):
    return [each.message for each in Draft7Validator(SCHEMA).iter_errors(yaml.safe_load(text))]


def with_node(fields):
    return MINIMAL.replace("- id: work\n    type: prompt", f"- {{id: work, {fields}}}")


def test_the_files_in_docs_are_what_the_command_writes(tmp_path):
    subprocess.run([sys.executable, "-m", "workflows.reference", tmp_path], cwd=ROOT, check=True)

    for name in reference_files():
        is_current = (ROOT / "docs" / name).read_bytes() == (tmp_path / name).read_bytes()
        assert is_current, f"docs/{name} is stale. Run: python -m workflows.reference docs"


def test_the_schema_is_sound():
    Draft7Validator.check_schema(SCHEMA)


def test_it_accepts_every_built_in_as_written_and_as_dumped():
    entries = (*built_in_workflows(), *built_in_templates())
    assert len(entries) >= 12
    for text in (STARTER.read_text(), *(entry.text for entry in entries)):
        assert complaints(text) == []
        assert complaints(dump(load(text).workflow)) == []


@pytest.mark.parametrize(
    "text",
    [
        MINIMAL + "version: 1.10",
        MINIMAL + "skills: migrations",
        MINIMAL + "limits: {fixer_rounds: 0}",
        MINIMAL + "inputs: [{key: count, type: number, default: 3}]",
        MINIMAL + SCHEDULE % "cron: '30 9 * * 1-5'",
        MINIMAL + SCHEDULE % "interval: monthly, day_of_month: 3, time_of_day: 9:00",
        MINIMAL + EVENT % "{or: [{not: {has_label: {label: idea}}}]}",
        with_node("type: prompt, writes: [], max_turns: 1000, outputs: [{key: a, type: list}]"),
    ],
)
def test_it_accepts_what_the_loader_does(text):
    assert valid(text)
    assert complaints(text) == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (MINIMAL.replace("start: work\n", ""), "'start' is a required"),
        (MINIMAL.replace("edges:", "egdes:"), "'egdes' was unexpected"),
        (MINIMAL.replace("to: done", "when: approved"), "'to' is a required"),
        (MINIMAL + "    when: aproved", "'aproved' is not one of"),
        (MINIMAL + "land: never", "not of type 'boolean'"),
        (MINIMAL + "limits: {code_strikes: 4}", "greater than the maximum of 3"),
        (MINIMAL + "inputs: [{label: Topic}]", "'key' is a required"),
        (MINIMAL + "stages: [plan]", "not of type 'object'"),
        (with_node("type: promt"), "'promt' is not one of"),
        (with_node("prompt: Work."), "'type' is a required"),
        (with_node("type: prompt, promt: Work."), "'promt' was unexpected"),
        (with_node("type: prompt, tool: run_command"), "'tool' was unexpected"),
        (with_node("type: prompt, writes: docs/"), "not of type 'array'"),
        (with_node("type: prompt, max_turns: 0"), "less than the minimum of 1"),
        (with_node(f"type: prompt, label: {'x' * 201}"), "is too long"),
        (with_node("type: check, branches: [approved]"), "'gate_kind' is a required"),
        (with_node("type: action"), "'tool' is a required"),
        (MINIMAL + "trigger: {type: webhook}", "'webhook' is not one of"),
        (MINIMAL + SCHEDULE % "interval: daily", "not valid under any"),
        (MINIMAL + SCHEDULE % "interval: weekly, time_of_day: 09:00", "'day_of_week' is a"),
        (MINIMAL + SCHEDULE % "cron: 0 9 * * *" + "\ntriggers: []", "should not be valid"),
        (MINIMAL + EVENT % "{has_label: bug}", "not of type 'object'"),
        (MINIMAL + EVENT % "{not: {labelled: {label: bug}}}", "'labelled' was unexpected"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_it_refuses_a_mistake_that_the_loader_reports(text, complaint):
    assert load(text).problems
    [found] = complaints(text)
    assert complaint in found
