"""What the language knows of tools. They live in a layer above, which supplies the catalog."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from projects.base.slots import Slot


@dataclass(frozen=True)
class Parameter:
    name: str
    help: str
    required: bool
    is_text: bool
    is_shell: bool


@dataclass(frozen=True)
class ToolSpec:
    name: str
    summary: str
    parameters: Mapping[str, Parameter]
    objections: Callable[[Mapping[str, Any]], dict[str, str]]
    """What is wrong with these values, by parameter. Missing ones are not named."""


@dataclass(frozen=True)
class Catalog:
    tools: Mapping[str, ToolSpec]
    """The tools that an action node can call."""
    unusable: Mapping[str, str] = field(default_factory=dict)
    """Names that are known but cannot be called, each with the reason."""


tool_catalog: Slot[[], Catalog] = Slot("tool_catalog")
"""Slow the first time, so it is called only when an action node is met."""
