"""Chooses the fields that the inspector shows for the workflow, its schedule, a node or an edge."""

from dataclasses import replace

from projects.base.yaml import Source
from workflows.editor.forms import INHERITED, Choices, PartForm
from workflows.editor.operations import graph, schedule
from workflows.editor.operations.values import REFERRING_FIELDS
from workflows.editor.pickers import Pickers, references_at
from workflows.editor.staffing import Staffing
from workflows.language import Node, Schedule, Workflow, grammar
from workflows.language.context_grammar import OPERATORS, VARIANTS
from workflows.language.options import OPTION_FIELDS
from workflows.language.reading import declarations
from workflows.language.reading.declarations import allowed_values
from workflows.language.reading.records import canonical
from workflows.language.tools import tool_catalog
from workflows.language.trigger_grammar import SCHEDULE_FIELDS
from workflows.triggers.text import CRON, NEEDS
from workflows.triggers.wording import OVERLAP_CHOICES

WORKFLOW_FIELDS = ("name", "id", "description", "start", "version", "land", *declarations.NAMES)
FAN_FIELDS = ("independent", "declared_output_paths", "overwrite")
FIRST = ("label", "role", "agent", "variant", "brainstorm", "prompt", "tool", "workflow", "save_as")
LAST = ("id", "type")


def workflow_form(source: Source, workflow: Workflow, pickers: Pickers) -> PartForm:
    fields = [grammar.ROOT_FIELDS[name] for name in (*WORKFLOW_FIELDS, *OPTION_FIELDS)]
    starts = [n for n in workflow.nodes if not n.type or grammar.NODE_TYPES[n.type].can_start]
    fields += grammar.LIMIT_FIELDS.values()
    limits = {
        name: [INHERITED, *((str(n), str(n)) for n in allowed_values(name))]
        for name in grammar.LIMIT_FIELDS
    }
    choices = {"start": _nodes(starts), **limits, **_option_choices(pickers)}
    choices["credential"] = pickers.credentials
    return PartForm("workflow", source, (), fields, choices, {"model": pickers.models(workflow)})


def schedule_form(source: Source) -> PartForm | None:
    path = schedule.schedule_path(source)
    if path is None:
        return None
    interval = canonical(source.line((*path, "interval")), NEEDS)
    if source.get((*path, "cron")):
        interval = CRON
    names = {"interval", "timezone", "overlap", *NEEDS.get(interval, ())}
    fields = [field for name, field in SCHEDULE_FIELDS.items() if name in names]
    unwritten = "" if source.get((*path, "overlap")) else Schedule.overlap
    choices = {
        "interval": _titled(tuple(NEEDS)),
        "day_of_week": _titled(SCHEDULE_FIELDS["day_of_week"].choices),
        "overlap": [(("" if k == unwritten else k), label) for k, label in OVERLAP_CHOICES],
    }
    form = PartForm("schedule", source, path, fields, choices)
    form.enter("interval", [interval or source.line((*path, "interval"))])
    return form


def node_form(
    source: Source, workflow: Workflow, node: Node, staffing: Staffing, pickers: Pickers
) -> PartForm:
    path = graph.node_path(source, node.id)
    names = {*LAST, "label", *(grammar.NODE_TYPES[node.type].fields if node.type else ())}
    if node.type and grammar.NODE_TYPES[node.type].takes_options:
        names |= {*OPTION_FIELDS}
    if "charter" in names:
        names.add("role")
    if not graph.is_branch(workflow, node.id):
        names -= {*FAN_FIELDS}
    if graph.is_branch(workflow, node.id) or node.variant:
        names.discard("attempts")
    if not node.for_each:
        names.discard("max_items")
    if node.variant != "plan":
        names.discard("brainstorm")
    if node.gate_kind != "human-review":
        names.discard("question")
    # A field that has no effect here is shown while it is set, so that it can be cleared.
    names |= {name for name in grammar.NODE_FIELDS if source.get((*path, name))} - {"steps"}
    middle = [name for name in grammar.NODE_FIELDS if name not in (*FIRST, *LAST)]
    fields = [grammar.NODE_FIELDS[name] for name in (*FIRST, *middle, *LAST) if name in names]
    if node.tool and (tool := tool_catalog().tools.get(node.tool)):
        fields = [replace(f, help=tool.summary) if f.name == "tool" else f for f in fields]
    choices = {
        "type": [
            (each.name, each.label) for each in grammar.NODE_TYPES.values() if each.authorable
        ],
        "role": [("" if node.role_id else node.role, "No particular role"), *staffing.roles],
        "agent": [("", "No particular member"), *staffing.names],
        "target": [("", "None"), *_nodes([n for n in workflow.nodes if n.type == "fan_out"])],
        "branches": [(verdict, verdict) for verdict in verdicts_of(node) if verdict],
        "variant": [("", "None"), *((name, each.label) for name, each in VARIANTS.items())],
        "tool": [(name, name) for name in tool_catalog().tools] if "tool" in names else [],
        "operator": [("", "Default"), *((o, o.replace("_", " ").capitalize()) for o in OPERATORS)],
        "outcome": [("", "By the verdict"), *_titled(grammar.NODE_FIELDS["outcome"].choices)],
        "checks": pickers.check_sets,
        "workflow": [("", "None"), *pickers.callable_from(workflow)] if "workflow" in names else [],
        **_option_choices(pickers),
    }
    paths = references_at(workflow, node)
    suggestions = {"key": paths, "model": pickers.models(workflow) if "model" in names else []}
    form = PartForm("node", source, path, fields, choices, suggestions)
    form.offer_references(REFERRING_FIELDS, paths)
    return form


def edge_form(source: Source, workflow: Workflow, index: int) -> PartForm:
    origin = workflow.nodes_by_id.get(workflow.edges[index].source)
    verdicts = [verdict for verdict in (verdicts_of(origin) if origin else ()) if verdict]
    choices = {
        "from": _nodes([node for node in workflow.nodes if node.type != "terminal"]),
        "to": _nodes(list(workflow.nodes)),
        "when": [("", "None"), *((verdict, verdict) for verdict in verdicts)],
    }
    return PartForm("edge", source, ("edges", index), grammar.EDGE_FIELDS.values(), choices)


def verdicts_of(node: Node) -> tuple[str, ...]:
    """The words to offer for an edge from this node; "" is the plain edge."""
    return (node.possible_verdicts if node.runtime_kind else ()) or ("",)


def verdicts_between(source: Node, target: Node) -> list[str]:
    """Those of them that may lead to this target."""
    if not (source.runtime_kind and target.runtime_kind):
        return list(verdicts_of(source))
    allowed = grammar.transitions(source.runtime_kind, target.runtime_kind)
    return [verdict for verdict in verdicts_of(source) if verdict in allowed and source != target]


def _option_choices(pickers: Pickers) -> dict[str, Choices]:
    return pickers.options | {
        name: [INHERITED, *((choice, choice) for choice in field.choices)]
        for name, field in OPTION_FIELDS.items()
        if field.choices
    }


def _nodes(nodes: list[Node]) -> Choices:
    labels = [node.label for node in nodes]
    return [(n.id, f"{n.label} ({n.id})" if labels.count(n.label) > 1 else n.label) for n in nodes]


def _titled(words: tuple[str, ...]) -> Choices:
    return [(word, word.capitalize()) for word in words]
