"""A tool is a REST route under another name."""

import re
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum
from typing import Any
from urllib.parse import quote

from projects.refusals import Refusal

PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Effect(Enum):
    READS = "changes nothing"
    ADDS = "adds or moves something, and loses nothing"
    DESTROYS = "overwrites, deletes, stops, spends or lands something"


@dataclass(frozen=True)
class Tool:
    name: str
    route: str
    """The method and the path below ``/api/``. Each placeholder is an argument."""
    description: str
    effect: Effect = Effect.READS
    _: KW_ONLY
    only: tuple[str, ...] = ()
    """The fields of the body to offer, if not all."""
    omits: tuple[str, ...] = ()
    """Keys of the answer that would flood a model's context."""
    watches: bool = False
    """Go on to wait for the run that the route names or starts."""
    defaults: dict[str, Any] = field(default_factory=dict)

    @property
    def method(self) -> str:
        return self.route.split()[0]

    @property
    def path(self) -> str:
        return f"/api/{self.route.split()[1]}"

    @property
    def placeholders(self) -> list[str]:
        return PLACEHOLDER.findall(self.path)

    def path_for(self, arguments: dict[str, Any]) -> str:
        return PLACEHOLDER.sub(lambda found: _segment(found[1], arguments), self.path)


def _segment(name: str, arguments: dict[str, Any]) -> str:
    """An argument as part of a path, where it must not be able to choose another route."""
    value = arguments.get(name)
    if not isinstance(value, str | int) or value == "":
        raise Refusal("invalid_request", f"{name}: This argument is required, as text or a number.")
    if value in (".", "..") or ("/" in str(value) and name != "path"):
        raise Refusal("invalid_request", f"{name}: {value!r} is not a valid value.")
    return quote(str(value), safe="", errors="replace")
