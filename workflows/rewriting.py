"""Changing a few values of a workflow's text, and keeping its comments and layout."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace

import yaml

from workflows.language import Workflow, dump, load
from workflows.language.problems import Position

PLAIN = re.compile(r"(?!null$)[a-z]([\w .()-]*[\w)])?", re.IGNORECASE)
NODE_PROSE = ("label", "prompt", "charter", "title", "body")


def renamed(text: str, workflow: Workflow, *, workflow_id: str, name: str) -> str:
    values = {workflow.origin.of("id"): workflow_id, workflow.origin.of("name"): name}
    return _rewritten(text, values, replace(workflow, id=workflow_id, name=name))


def with_roles_for_names(text: str, workflow: Workflow, roles: Mapping[str, str]) -> str:
    """Where `agent` is one of these case-folded names, ask for that member's role instead."""
    values, nodes = {}, []
    for node in workflow.nodes:
        if role := roles.get(node.agent.casefold()):
            values[node.origin.of("agent")] = role
            if node.role_id:  # The name outranked it; a role in `agent` would not.
                values[node.origin.of("role")] = role
            node = replace(node, agent=role, role=role if node.role_id else node.role)
        nodes.append(node)
    return _rewritten(text, values, replace(workflow, nodes=tuple(nodes)))


def reworded(text: str, reword: Callable[[str], str]) -> str:
    """Pass a valid workflow's prose and comments through ``reword``. Ids and paths stay."""
    workflow = load(text).workflow
    assert workflow is not None
    nodes = (
        replace(node, **{key: reword(getattr(node, key)) for key in NODE_PROSE})
        for node in workflow.nodes
    )
    name, description = reword(workflow.name), reword(workflow.description)
    intended = replace(workflow, name=name, description=description, nodes=tuple(nodes))
    return _if_it_means(reword(text), intended)


def _rewritten(text: str, values: Mapping[Position, str], intended: Workflow) -> str:
    text = text.removeprefix("\ufeff")
    for event in reversed(list(yaml.parse(text, yaml.BaseLoader))):
        start, end = event.start_mark, event.end_mark
        assert start is not None
        assert end is not None
        at = Position(start.line + 1, start.column + 1)
        if isinstance(event, yaml.ScalarEvent) and (value := values.get(at)):
            scalar = value if PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)
            text = text[: start.index] + scalar + text[end.index :]
    # A value that is shared through an anchor cannot be changed in one place alone.
    return _if_it_means(text, intended)


def _if_it_means(text: str, intended: Workflow) -> str:
    """The edited text, or else a fresh one, which has lost the comments."""
    return text if load(text).workflow == intended else dump(intended)
