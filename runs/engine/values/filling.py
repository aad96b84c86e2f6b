"""Replaces the references in a node with the values that a run has by now."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

from django.utils.functional import cached_property

from projects.llm.prompts import as_data
from runs.engine.context import StepContext
from runs.engine.exits import StepFailed
from runs.engine.pin import pinned_workflow
from runs.engine.pull_requests import round_of
from runs.engine.values.called import values_at, workflow_at
from runs.models import Run
from workflows.language import Node, Schedule, Workflow
from workflows.language.calls import as_inputs
from workflows.language.context.commands import quoted_for_shell
from workflows.language.context.references import (
    REFERENCE,
    as_text,
    given_by,
    items_of,
    known_paths,
    look_up,
    substitute,
)
from workflows.language.context_grammar import DATE
from workflows.language.tools import ToolSpec

NOT_SET = "(not set)"

_NOT_IN_A_NAME = re.compile(r"""(?:://|[<>:"|?*\\{}`\x00-\x1f\x7f-\x9f\u2028\u2029])+""")


class Values:
    """As a step's node sees them, with ``more`` beside them."""

    def __init__(self, context: StepContext, **more: object) -> None:
        self._run, self._node_id, self._more = context.run, context.node.id, more
        self._root = context.run.parent or context.run

    def get(self, path: str) -> Any:
        return look_up(self._values, path)

    @cached_property
    def _values(self) -> dict[str, Any]:
        root, own = self._root, values_at(self._run, self._node_id)
        dated = {} if _declares(self._workflow, DATE) else {DATE: _date_of(root)}
        return {**own, **dated, **self._more, "task": root.task, "run_id": str(root.pk)}

    @cached_property
    def _workflow(self) -> Workflow:
        """A child's workflow is one node of its parent's, whose names it goes on using."""
        if not self._run.parent_id:
            return workflow_at(self._run, self._node_id)
        if not pinned_workflow(self._root).called:
            return pinned_workflow(self._root)
        plan = self._root.plans.filter(subtasks__child=self._run).first()
        return workflow_at(self._root, plan.node_id if plan else "")

    def in_node(self, node: Node) -> Node:
        """The node with its texts for agents and people filled in."""
        writers = {
            **dict.fromkeys(("prompt", "charter"), self._for_model),
            **dict.fromkeys(("question", "title", "body"), self._for_person),
        }
        filled: dict[str, Any] = {
            name: self._fill(text, write)
            for name, write in writers.items()
            if (text := getattr(node, name))
        }
        return replace(node, **filled) if filled else node

    def in_text(self, text: str) -> str:
        return self._fill(text, lambda found: as_text(self._needed(found)))

    def in_path(self, path: str) -> str:
        """What no file name can hold becomes a hyphen."""

        def write(found: re.Match[str]) -> str:
            return _NOT_IN_A_NAME.sub("-", as_text(self._needed(found)).strip().removeprefix("./"))

        return self._fill(path, write)

    def items(self, written: Iterable[str]) -> list[Any]:
        """A reference that stands alone gives each item of its value."""
        items: list[Any] = []
        for text in written:
            alone = REFERENCE.fullmatch(text)
            is_list = alone and not alone["escape"]
            items += items_of(self._needed(alone)) if alone and is_list else [self.in_text(text)]
        return items

    def inputs(self, written: Mapping[str, Any]) -> dict[str, object]:
        return as_inputs(self._in_data(written))

    def arguments(self, tool: ToolSpec, params: Mapping[str, Any]) -> dict[str, Any]:
        """A parameter that is left out takes the value of its name, unless it is a command."""
        arguments = {}
        for name, parameter in tool.parameters.items():
            if name not in params:
                value = None if parameter.is_shell else self.get(name)
            elif parameter.is_shell:
                value = self._fill(params[name], self._for_shell)
            else:
                value = self._in_data(params[name])
            if value is not None:
                arguments[name] = as_text(value) if parameter.is_text else value
        return arguments

    def _fill(self, text: str, write: Callable[[re.Match[str]], str]) -> str:
        if not REFERENCE.search(text):
            return text
        return substitute(text, known_paths(self._workflow), write)

    def _in_data(self, written: Any) -> Any:
        """A reference that stands alone keeps its value's type, and may be unset."""
        if isinstance(written, Mapping):
            return {name: self._in_data(item) for name, item in written.items()}
        if isinstance(written, list):
            return [self._in_data(item) for item in written]
        alone = REFERENCE.fullmatch(written)
        return self.get(alone["path"]) if alone and not alone["escape"] else self.in_text(written)

    def _for_model(self, found: re.Match[str]) -> str:
        value = self.get(found["path"])
        is_our_date = found["path"] == DATE and not _declares(self._workflow, DATE)
        if value is None or is_our_date or isinstance(value, int | float):
            return self._for_person(found)
        fenced = as_data(text := as_text(value), found["path"])
        return fenced if "\n" in text else fenced.replace("\n", "")

    def _for_person(self, found: re.Match[str]) -> str:
        value = self.get(found["path"])
        return NOT_SET if value is None else as_text(value)

    def _for_shell(self, found: re.Match[str]) -> str:
        before, after = found.string[: found.start()], found.string[found.end() :]
        return quoted_for_shell(before, self._needed(found), after)

    def _needed(self, found: re.Match[str]) -> Any:
        """A gap in a path or a command would change what it acts on."""
        if (value := self.get(found["path"])) is None:
            raise StepFailed(
                "reference_not_set",
                f"The step needs `{found['path']}`, which has no value in this run. "
                "Give it a default, or test it with a condition first.",
            )
        return value


def _declares(workflow: Workflow, key: str) -> bool:
    inputs = (each.key for each in workflow.inputs)
    return key in inputs or any(key in given_by(node) for node in workflow.nodes)


def _date_of(run: Run) -> str:
    """The day of its slot, however late it starts, or else of its start, where its schedule is."""
    if run.forked_from:  # Like a round, a fork goes on with files that may be named for a day.
        return _date_of(run.forked_from.run)
    if run.follows and round_of(run):
        return _date_of(run.follows)
    zones = (each.timezone for each in pinned_workflow(run).triggers if isinstance(each, Schedule))
    return (run.slot or run.created_at).astimezone(ZoneInfo(next(zones, "UTC"))).date().isoformat()
