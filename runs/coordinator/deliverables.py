"""The outputs that a goal lists by name. Each must get a subtask of its own."""

import re

_HEADING = re.compile(r"[#*_\s]*(deliverables|outputs)[*_\s]*:?[*_#\s]*", re.IGNORECASE)
_ITEM = re.compile(r"(\s*)(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(\S.*)")


def deliverables(goal: str) -> list[str]:
    """The top-level items of each list under a Deliverables or Outputs heading."""
    items: list[str] = []
    is_listing, margin = False, None
    for line in goal.removeprefix("\ufeff").expandtabs(4).splitlines():
        if len(line) < 80 and _HEADING.fullmatch(line):
            is_listing, margin = True, None
        elif is_listing and (item := _ITEM.fullmatch(line)):
            margin = len(item[1]) if margin is None else margin
            if len(item[1]) <= margin:
                items.append(item[2].strip())
        elif line.strip() and not (margin is not None and line[0].isspace()):
            is_listing = False
    return list(dict.fromkeys(items))
