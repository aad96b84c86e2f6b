"""Flows: other products' JSON, as a list of steps or as a graph, converted into workflows."""

from workflows.flows.conversion import convert, is_flow

__all__ = ["convert", "is_flow"]
