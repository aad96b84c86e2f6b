from functools import cache
from typing import Any

from drf_spectacular.generators import SchemaGenerator


@cache
def document() -> dict[str, Any]:
    """The OpenAPI document. It depends on the code alone, so a process builds it once."""
    return dict(SchemaGenerator().get_schema(public=True))  # type: ignore[no-untyped-call]
