"""What the language knows of tools. They live in a layer above, which supplies the catalog."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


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


_source: Callable[[], Catalog] | None = None


def supply_catalog(source: Callable[[], Catalog]) -> None:
    """``source`` is called only when an action node is met, so it may be slow the first time."""
    global _source
    _source = source


def tool_catalog() -> Catalog:
    if _source is None:
        raise RuntimeError("No catalog of tools was supplied. Set Django up first.")
    return _source()
