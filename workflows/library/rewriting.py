"""Changing a few values of a workflow's text, and keeping its comments and layout."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from projects.base.yaml import CannotEdit, Data, Path, Source
from workflows.language import Workflow, dump, load
from workflows.language.context_grammar import INPUT_FIELDS
from workflows.language.grammar import NODE_FIELDS, ROOT_FIELDS
from workflows.triggers.text import remove_trigger

NODE_PROSE = ("label", "prompt", "charter", "title", "body")
_ORDERS = {"inputs": INPUT_FIELDS, "nodes": NODE_FIELDS}


def renamed(text: str, workflow: Workflow, *, workflow_id: str, name: str) -> str:
    values: dict[Path, Data | None] = {("id",): workflow_id, ("name",): name}
    return rewritten(text, values, replace(workflow, id=workflow_id, name=name))


def as_copy_of(original: Workflow | None, text: str) -> str:
    """Without the triggers that it shares with the original, which would start the work twice."""
    workflow = load(text).workflow
    if original is None or workflow is None:
        return text
    own = tuple(each for each in workflow.triggers if each not in original.triggers)
    if own == workflow.triggers:
        return text
    intended = replace(workflow, triggers=own)
    try:
        source = Source(text)
        for trigger in workflow.triggers:
            if trigger not in own:
                remove_trigger(source, trigger.type)
    except CannotEdit:
        return dump(intended)
    return _if_it_means(source.text, intended)


def with_roles_for_names(text: str, workflow: Workflow, roles: Mapping[str, str]) -> str:
    """Where `agent` is one of these case-folded names, ask for that member's role instead."""
    values: dict[Path, Data | None] = {}
    nodes = []
    for index, node in enumerate(workflow.nodes):
        if role := roles.get(node.agent.casefold()):
            values["nodes", index, "agent"] = role
            if node.role_id:  # The name outranked it; a role in `agent` would not.
                values["nodes", index, "role"] = role
            node = replace(node, agent=role, role=role if node.role_id else node.role)
        nodes.append(node)
    return rewritten(text, values, replace(workflow, nodes=tuple(nodes)))


def with_gate_kinds(text: str) -> str:
    """Write out each ``gate_kind`` that an older file leaves to its node's id."""
    loaded = load(text)
    inferred = {each.node_id for each in loaded.warnings if each.code == "legacy_gate_kind"}
    if loaded.workflow is None or not inferred:
        return text
    values: dict[Path, Data | None] = {
        ("nodes", index, "gate_kind"): node.gate_kind
        for index, node in enumerate(loaded.workflow.nodes)
        if node.id in inferred
    }
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    return mark + rewritten(text, values, loaded.workflow)


def with_overwrite(text: str) -> str:
    """Let each branch that would fail on the files of an earlier run replace them."""
    loaded = load(text)
    once = {each.node_id for each in loaded.warnings if each.code == "fan_runs_once"}
    if (workflow := loaded.workflow) is None or not once:
        return text
    places = [index for index, node in enumerate(workflow.nodes) if node.id in once]
    nodes = (replace(node, overwrite=True) if node.id in once else node for node in workflow.nodes)
    values: dict[Path, Data | None] = {("nodes", index, "overwrite"): True for index in places}
    return rewritten(text, values, replace(workflow, nodes=tuple(nodes)))


def reworded(text: str, reword: Callable[[str], str]) -> str:
    """Pass a valid workflow's prose and comments through ``reword``. Ids and paths stay."""
    workflow = load(text).workflow
    assert workflow is not None
    nodes = []
    for node in workflow.nodes:
        prose: dict[str, Any] = {key: reword(getattr(node, key)) for key in NODE_PROSE}
        nodes.append(replace(node, **prose))
    name, description = reword(workflow.name), reword(workflow.description)
    intended = replace(workflow, name=name, description=description, nodes=tuple(nodes))
    return _if_it_means(reword(text), intended)


def rewritten(text: str, values: Mapping[Path, Data | None], intended: Workflow) -> str:
    """None removes a key."""
    try:
        source = Source(text.removeprefix("\ufeff"))
        for path, value in values.items():
            if value is None:
                source.remove(path)
            else:
                source.set(path, value, _ORDERS.get(str(path[0]), ROOT_FIELDS))
    except CannotEdit:  # A value that is shared through an anchor cannot change in one place alone.
        return dump(intended)
    return _if_it_means(source.text, intended)


def _if_it_means(text: str, intended: Workflow) -> str:
    """The edited text, or else a fresh one, which has lost the comments."""
    return text if load(text).workflow == intended else dump(intended)
