"""How the grammar describes one field."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    LINE = "line"
    TEXT = "text"
    BOOLEAN = "boolean"
    SWITCH = "switch"
    """A boolean that is inherited when it is left out, so that false says something."""
    INTEGER = "integer"
    CHOICE = "choice"
    NODE_ID = "node_id"
    VERDICT = "verdict"
    VERDICTS = "verdicts"
    PATHS = "paths"
    NAMES = "names"
    GLOBS = "globs"
    LIST = "list"
    MAPPING = "mapping"
    RECORDS = "records"
    """A list of mappings, each with the field's ``parts``."""
    DATA = "data"
    """A mapping with keys of the author's choice, over text, lists and further mappings."""


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    help: str
    required: bool = False
    limit: int = 200
    """The most characters in a text, or the most items in a list."""
    choices: tuple[str, ...] = ()
    bounds: tuple[int, int] | None = None
    """The least and the most that a whole number may be."""
    stored_as: str = ""
    parts: Mapping[str, "Field"] = field(default_factory=dict, hash=False)

    @property
    def attribute(self) -> str:
        """The attribute of the model that holds this field."""
        return self.stored_as or self.name


def by_name(*fields: Field) -> dict[str, Field]:
    return {each.name: each for each in fields}
