"""Which files a step may change."""

from workflows.language import Node
from workflows.language.context_grammar import VARIANTS


def writes_of(node: Node) -> tuple[str, ...] | None:
    """The patterns that a node may write. None allows any file, and an empty tuple allows none."""
    if node.writes is None and node.variant:
        return VARIANTS[node.variant].writes
    return node.writes
