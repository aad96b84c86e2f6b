"""The form of an agent's last message."""

import re

from pydantic_core import from_json

from projects.storable import storable_json

_FENCED = re.compile(r"```(?:json)?\s*\n(.*)\n\s*```", re.DOTALL | re.IGNORECASE)


def checked_json(text: str) -> str:
    """The JSON value that is the whole of a text, out of its code fence. Raises ``ValueError``."""
    fenced = _FENCED.fullmatch(text.strip())
    document = storable_json(fenced[1] if fenced else text).strip()
    from_json(document.encode(), allow_inf_nan=False)
    return document
