"""A step is tried by running a workflow that holds only that step.

Whatever the step reads from the context becomes an input of that workflow.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from django.http import QueryDict
from django.utils import timezone
from django.utils.text import Truncator

from projects.refusals import Unprocessable
from workflows.editor.running import LIST_SAMPLE, TRIED_STEP
from workflows.language import Edge, Input, Loaded, Node, Workflow, dump, load
from workflows.language.context.references import (
    as_text,
    given_by,
    known_paths,
    look_up,
    paths_read_by,
    substitute,
)
from workflows.language.context_grammar import DATE, ITEM
from workflows.language.tools import tool_catalog
from workflows.library.entries import Entry
from workflows.library.inputs_form import InputsForm
from workflows.library.run_form import RunForm, standing_task

# The other types judge, deliver or join what earlier steps have made.
TYPES = ("prompt", "action", "condition", "coordinator_composed")
# What is wrong with a step's place in the graph does not keep it from being tried.
ABOUT_ITS_PLACE = {
    *("ambiguous_edge", "dead_end", "endless_loop", "invalid_fan", "invalid_transition"),
    *("no_terminal", "reference_too_early", "unknown_node", "unknown_verdict"),
    *("overlapping_outputs", "unreachable_node", "unrouted_verdict"),
}


def fingerprint(node: Node) -> str:
    """The one-step workflow's ``version``, by which the canvas knows the step as it was tried."""
    return hashlib.sha256(repr(node).encode()).hexdigest()[:16]


def samples_for(workflow: Workflow, node: Node) -> tuple[Input, ...]:
    """One for each path that the step reads, unless it also reads what holds that path."""
    known = {each.key for each in workflow.inputs} | (
        {ITEM} if workflow.repeats(node.id) else set()
    )
    known |= {path for each in workflow.nodes for path in given_by(each)}
    paths = dict.fromkeys(path for path in _read_by(node) if path.partition(".")[0] in known)
    outermost = (path for path in paths if not any(path.startswith(f"{p}.") for p in paths))
    return tuple(_sample(workflow, node, path, paths) for path in outermost)


def _read_by(node: Node) -> list[str]:
    return [*paths_read_by(node), *_left_out(node)]


def _left_out(node: Node) -> list[str]:
    """A parameter that an action leaves out takes the value of its name."""
    tool = tool_catalog().tools.get(node.tool) if node.type == "action" else None
    parameters = tool.parameters.values() if tool else ()
    return [p.name for p in parameters if not p.is_shell and p.name not in (node.params or {})]


def _sample(workflow: Workflow, node: Node, path: str, paths: Iterable[str]) -> Input:
    if declared := next((each for each in workflow.inputs if each.key == path), None):
        return declared
    # A condition may be there to test that a value is missing.
    is_needed = node.type != "condition" and path not in _left_out(node)
    sample = Input(path, label=path, required=is_needed)
    giver = next((n for n in workflow.nodes if path.partition(".")[0] in given_by(n)), None)
    notes = [f"In a run, “{giver.label}” gives this." if giver else "For one item of the fan."]
    output = next((each for each in giver.outputs if each.key == path), None) if giver else None
    if output:
        sample = replace(sample, required=is_needed and not output.optional)
    if giver and output and (output.type == "list" or workflow.repeats(giver.id)):
        notes.append(LIST_SAMPLE)
    elif output:
        sample = replace(sample, type=output.type, options=output.options)
    elif parts := [each for each in paths if each.startswith(f"{path}.")]:
        notes.append(f"Write JSON, since the step also reads {', '.join(parts)}.")
    return replace(sample, description=" ".join(notes))


def _out_of_its_fan(node: Node, values: Mapping[str, Any]) -> Node:
    """A branch is told of the files that it declares, as its fan would have told it."""
    values = {DATE: timezone.now().date().isoformat(), "run_id": "try", **values}

    def filled(path: str) -> str:
        return substitute(path, tuple(values), lambda each: as_text(look_up(values, each["path"])))

    prompt = node.prompt
    if paths := node.declared_output_paths:
        prompt = f"{prompt.strip()}\n\nYou must write {', '.join(paths)}.".strip()
    for path in paths:
        prompt = prompt.replace(path, filled(path))
    return replace(
        node, prompt=prompt, independent=False, overwrite=False, declared_output_paths=()
    )


def _one_step_workflow(workflow: Workflow, node: Node, values: Mapping[str, Any]) -> Entry:
    samples = samples_for(workflow, node)
    keys = {each.key.partition(".")[0]: each for each in samples}
    inputs = [each if each.key == key else Input(key) for key, each in keys.items()]
    if known_paths(workflow) and not inputs:  # With no context, {{ task }} would stay as written.
        inputs = [Input("unused")]
    end = Node(id="end" if node.id == "done" else "done", type="terminal")
    verdicts = ("yes", "no") if node.type == "condition" else ("",)
    text = dump(
        Workflow(
            id="tried-step",
            name=Truncator(f"Try of {node.label}").chars(100),
            version=fingerprint(node),
            start=node.id,
            nodes=(_out_of_its_fan(node, values), end),
            edges=tuple(Edge(node.id, end.id, verdict) for verdict in verdicts),
            land=False,
            base_branch=workflow.base_branch,
            credential=workflow.credential,
            inputs=tuple(inputs),
            **workflow.as_keywords(),
        )
    )
    # The references were checked in the draft, where the steps that give them are.
    return Entry("tried-step", TRIED_STEP, text, load(text, is_pinned=True))


def _require_triable(loaded: Loaded, node: Node) -> None:
    if node.type not in TYPES:
        message = f"“{node.label}” cannot run by itself. Run the whole workflow."
        raise Unprocessable("step_not_triable", message)
    # The sketch leaves out a value that it cannot read, so the step would run without it.
    for error in loaded.errors:
        if error.node_id in ("", node.id) and error.code not in ABOUT_ITS_PLACE:
            raise Unprocessable("workflow_invalid", f"Fix this first: {error.message}")


class TryForm(RunForm):
    def __init__(
        self,
        loaded: Loaded,
        node: Node,
        data: QueryDict | None = None,
        task: str = "",
        given: Mapping[str, object] | None = None,
    ) -> None:
        assert loaded.sketch is not None
        _require_triable(loaded, node)
        workflow, self.node = loaded.sketch, node
        samples = samples_for(workflow, node)
        self.entry_with = partial(_one_step_workflow, workflow, node)
        super().__init__(self.entry_with({}), data, task)
        self.standing_task = standing_task(workflow)
        if task == self.standing_task:
            self.initial["task"] = ""
        found = {each.key: look_up(given or {}, each.key) for each in samples}
        found = {path: value for path, value in found.items() if value is not None}
        self.inputs = InputsForm(replace(workflow, inputs=samples), data, found)
        if "task" in _read_by(node) and known_paths(workflow):
            self.require_task()
        elif node.type in ("action", "condition"):
            del self.fields["task"]

    def to_run(self) -> tuple[Entry, dict[str, Any]]:
        values = self._values()
        return self.entry_with(values), values

    def _values(self) -> dict[str, Any]:
        """The parts of a value are put together as JSON, in which references can look."""
        values: dict[str, Any] = {}
        for path, text in self.inputs.cleaned_data.items():
            *above, name = path.split(".")
            holder = values
            for part in above:
                holder = holder.setdefault(part, {})
            holder[name] = text
        return {
            key: json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value
            for key, value in values.items()
        }
