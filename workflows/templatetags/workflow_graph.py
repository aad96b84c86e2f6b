"""The one graph renderer: cards that are real buttons, over one SVG layer of edges."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django import template
from django.template.defaultfilters import pluralize

from workflows.language import Edge, Node, Workflow
from workflows.language.context.references import as_text, references
from workflows.language.fan_grammar import DEFAULT_MAX_ITEMS, DEFAULT_MAX_PARALLEL
from workflows.language.grammar import NODE_TYPES
from workflows.layout import Arrangement, Layout, lay_out

register = template.Library()

MAX_WIDTH = 960
"""What a window of 1280 px leaves beside the sidebar."""

ICONS = {
    "action": "wrench",
    "agent": "bot",
    "build-test": "flask-conical",
    "condition": "signpost",
    "conflicts": "git-compare-arrows",
    "coordinator-composed": "network",
    "fan-in": "merge",
    "fan-out": "split",
    "human-review": "user-check",
    "merge": "git-merge",
    "open-pull-request": "git-pull-request",
    "peer-review": "users",
    "rai": "shield-check",
    "review-pull-request": "eye",
    "rubberduck": "bird",
    "scribe": "notebook-pen",
    "terminal": "flag",
    "workflow": "workflow",
}


@dataclass(frozen=True)
class Mark:
    """A state to show on a card, and the id of the element that the card leads to."""

    tone: str
    word: str
    icon: str = ""
    visits: int = 1
    target: str = ""


@dataclass(frozen=True)
class Editing:
    """The editor chooses its own layout, and keeps every card within reach."""

    layout: Layout
    selected: str
    captions: Mapping[str, str]
    """What to say under a node's label in place of its type."""


@register.inclusion_tag("workflows/library/graph.html")
def workflow_graph(
    workflow: Workflow,
    marks: Mapping[str, Mark] | None = None,
    taken: Collection[Edge] = (),
    name: str = "graph",
    editing: Editing | None = None,
    staircase: bool = False,
) -> dict[str, object]:
    """Draw a workflow. With ``marks``, a node that has none is shown as not reached.

    ``name`` is the element's id, which must differ between two graphs on a page.
    """
    arrangement = Arrangement.STAIRCASE if staircase else Arrangement.GRID
    layout = editing.layout if editing else _fitting(workflow, arrangement)
    captions = editing.captions if editing else {}
    cards = [
        (
            card,
            node := workflow.node(card.node_id),
            (marks or {}).get(node.id),
            captions.get(node.id),
        )
        for card in layout.cards
    ]
    routes = zip(layout.routes, (edge in taken for edge in workflow.edges), strict=True)
    return {
        "name": name,
        "layout": layout,
        "cards": cards,
        # Taken edges come last, so that they lie on top where two cross.
        "routes": sorted(routes, key=lambda pair: pair[1]),
        "shows_progress": marks is not None and not editing,
        "selected": editing.selected if editing else "",
    }


def _fitting(workflow: Workflow, arrangement: Arrangement) -> Layout:
    """With as many columns as a laptop's window holds."""
    layouts = (lay_out(workflow, columns, arrangement) for columns in (4, 3))
    return next((each for each in layouts if each.width <= MAX_WIDTH), None) or lay_out(
        workflow, 2, arrangement
    )


@register.filter
def kind_icon(kind: str) -> str:
    return ICONS.get(kind, "circle")


@register.filter
def node_icon(node: Node) -> str:
    if node.type == "fan_out" and node.for_each:
        return "repeat"
    return kind_icon("build-test" if node.type == "build_test" else node.runtime_kind)


@register.filter
def type_label(node: Node) -> str:
    if node.type == "fan_out" and node.for_each:
        return "For each"
    return NODE_TYPES[node.type].label if node.type else "Unknown type"


@register.filter
def caption(node: Node) -> str:
    """What a card says under its label."""
    if node.type == "fan_out" and node.for_each:
        return ", ".join(node.for_each)
    if node.type == "fan_in" and (count := node.min_successes):
        return "First to succeed" if count == 1 else f"First {count} to succeed"
    if node.type == "workflow" and node.workflow:
        return f"Runs {node.workflow}"
    return type_label(node)


@register.filter
def tries(node: Node) -> str:
    """The little that a card has room for."""
    parts = [
        f"best of {node.attempts}" if node.attempts > 1 else "",
        f"{node.retries + 1} tries" if node.retries else "",
        node.timeout,
    ]
    return " · ".join(filter(None, parts))


@register.filter
def particulars(node: Node) -> list[str]:
    """How a step repeats, joins, calls and gives up, a phrase for each."""
    most = node.max_items or DEFAULT_MAX_ITEMS
    is_open = any(any(references(item)) for item in node.for_each)
    at_once = node.max_parallel or (DEFAULT_MAX_PARALLEL if node.for_each else None)
    replacing = ", replacing what is there" if node.overwrite else ""
    phrases = [
        node.for_each and f"For each of {', '.join(node.for_each)}",
        is_open and f"At most {most} item{pluralize(most)}",
        at_once and f"{at_once} at a time",
        node.min_successes and f"Goes on with the {caption(node).lower()}",
        node.declared_output_paths and f"Writes {', '.join(node.declared_output_paths)}{replacing}",
        node.workflow and f"Runs the workflow {node.workflow}",
        *(f"Gives it {key}: {as_text(value)}" for key, value in (node.inputs or {}).items()),
        node.timeout and f"Stopped after {node.timeout}",
        node.retries and f"{node.retries} retr{pluralize(node.retries, 'y,ies')}",
    ]
    return [phrase for phrase in phrases if phrase and isinstance(phrase, str)]
