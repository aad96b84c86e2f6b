"""Flows: Warden's JSON lists of steps, checked by its rules and converted into workflows."""

from workflows.flows.conversion import convert
from workflows.flows.document import is_flow

__all__ = ["convert", "is_flow"]
