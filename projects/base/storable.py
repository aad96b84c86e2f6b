"""Making text fit to store.

JSON can spell NUL, which PostgreSQL refuses, and half of a surrogate pair, which UTF-8 cannot hold.
Each becomes U+FFFD.
"""

import re
from typing import Any

REPLACEMENT = "\N{REPLACEMENT CHARACTER}"

# An escaped backslash and a whole pair are matched only so as to pass over them.
_ESCAPE = re.compile(
    r"\\\\|\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(\\u0000|\\ud[89a-f][\da-f]{2})", re.IGNORECASE
)


def storable(value: Any) -> Any:
    """A text, or a JSON value with texts in it. Halves of a pair that meet are joined."""
    match value:
        case str():
            joined = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            return joined.replace("\0", REPLACEMENT)
        case dict():
            return {storable(key): storable(item) for key, item in value.items()}
        case list():
            return [storable(item) for item in value]
    return value


def storable_json(document: str | bytes | bytearray) -> str:
    """JSON that is yet to be parsed, and may be faulty. All the rest of it stays as written."""
    text = document if isinstance(document, str) else document.decode(errors="replace")
    return _ESCAPE.sub(lambda found: REPLACEMENT if found[1] else found[0], storable(text))
