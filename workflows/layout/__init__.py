"""Turns a workflow into a drawing: where each card sits and how each edge gets round them.

``placement`` puts nodes on a grid, ``courses`` picks the gaps that each edge travels, ``lanes``
gives it a track of its own in each gap, and ``drawing`` turns all that into pixels.
"""

from workflows.layout.drawing import lay_out
from workflows.layout.placement import Arrangement
from workflows.layout.shapes import Card, Frame, Layout, Pill, Point, Route

__all__ = ["Arrangement", "Card", "Frame", "Layout", "Pill", "Point", "Route", "lay_out"]
