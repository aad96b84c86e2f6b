"""Which files a step may change."""

from workflows.language import Node


def writes_of(node: Node) -> tuple[str, ...] | None:
    """The patterns that a node may write. None allows any file, and an empty tuple allows none."""
    return node.writes
