"""A length of time as people write it, such as 90s, 10 min or 1h30m."""

import re

LONGEST_SECONDS = 24 * 3600

_PART = re.compile(r"([0-9]{1,6}) ?(h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?")
_SECONDS = {"h": 3600, "m": 60, "s": 1}


def seconds_in(text: str) -> int | None:
    """None if it is no length of time. A bare number is none, since its unit would be a guess."""
    text = text.lower()
    if not text or _PART.sub("", text):
        return None
    return sum(int(count) * _SECONDS[unit[0]] for count, unit in _PART.findall(text))
