"""A table in JSON names every column in every row. As TSV it names them once."""

import json
from decimal import Decimal
from typing import Any

_DECODER = json.JSONDecoder(parse_float=Decimal)
_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
MAX_COLUMNS = 100


def as_tsv(text: str) -> str:
    """Rewrite a text that starts with a list of objects, or with an object that holds such lists.

    Whatever follows, such as a command's exit code, stays. So does a text that would not shrink.
    """
    try:
        value, end = _DECODER.raw_decode(text, len(text) - len(text.lstrip()))
        if _is_table(value):
            lines = _table(value)
        elif isinstance(value, dict) and any(map(_is_table, value.values())):
            lines = [line for name, item in value.items() for line in _member(name, item)]
        else:
            return text
    except (ValueError, ArithmeticError, RecursionError):
        return text
    return min(text, "\n".join(lines) + text[end:], key=len)


def _is_table(value: Any) -> bool:
    is_rows = isinstance(value, list) and all(isinstance(row, dict) for row in value)
    return is_rows and 0 < len(set().union(*value)) <= MAX_COLUMNS


def _member(name: str, value: Any) -> list[str]:
    if _is_table(value):
        return [f"{_cell(name)}:", *_table(value), ""]
    return [f"{_cell(name)}: {_cell(value)}"]


def _table(rows: list[dict[str, Any]]) -> list[str]:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = [columns, *([row.get(name, "") for name in columns] for row in rows)]
    return ["\t".join(map(_cell, line)) for line in cells]


def _cell(value: Any) -> str:
    if not isinstance(value, str | Decimal):
        value = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=float)
    return str(value).translate(_ESCAPES)
