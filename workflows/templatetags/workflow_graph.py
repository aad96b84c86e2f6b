"""The one graph renderer: cards that are real buttons, over one SVG layer of edges."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django import template

from workflows.language import Edge, Node, Workflow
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
    return kind_icon("build-test" if node.type == "build_test" else node.runtime_kind)


@register.filter
def type_label(node: Node) -> str:
    return NODE_TYPES[node.type].label if node.type else "Unknown type"
