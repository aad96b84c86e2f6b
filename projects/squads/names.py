"""Telling a member's name in prose from a word, a path or code that only looks like it."""

import re
from collections.abc import Callable

from projects.models import Project

# A block or a span of code, a reference to a value, or a web address.
_CODE = re.compile(r"(`{3,}|~{3,})(?s:.*?)\1|`[^`\n]+`|\{\{[^{}\n]*\}\}|\b\w{2,10}://\S+")
# As in non-Vega, O'Vega, docs/Vega and $Vega, and in Vega-Lite, Vega.md, Vega() and Don't.
_NOT_AFTER = r"(?<![\w/\\$\u0300-\u036f])(?<!\w[-.@'\u2019])"
_NOT_BEFORE = r"(?![-./\\@]?\w|[(\u0300-\u036f]|['\u2019](?!(?:s|d|ll)\b)\w)"
_OPENS_SENTENCE = re.compile(r"(?:^|[\n.!?:])[\s#>*_\"'\d)-]*$")
_OBJECT = re.compile(
    r" (?:an?|the|each|every|all|any|it|them|this|these|those|your?|we|they|what|up|down)\b"
)
_ADDRESSES = re.compile(r"(?:[@`]|# |\b(?:you are|ask|tell) )$", re.IGNORECASE)
_LOOK_BACK = 40


def name_stripper(project: Project) -> Callable[[str], str]:
    """Gives a text with each member's role title in place of their name."""
    titles = {
        member.name: member.role_title
        for member in project.members.filter(is_built_in=False)
        # Someone called Backend has no persona to strip, and the word is needed.
        if member.name.casefold() not in re.findall(r"\w+", member.role_title.casefold())
    }
    if not titles:
        return str
    name = "|".join(map(re.escape, sorted(titles, key=len, reverse=True)))
    # Vega/Altair is two names, and no path.
    mention = re.compile(rf"{_NOT_AFTER}(?:{name})(?:/(?:{name}))*{_NOT_BEFORE}")

    def strip(text: str) -> str:
        code = {
            position
            for span in _CODE.finditer(text)
            if span[0].strip("`") not in titles
            for position in range(*span.span())
        }

        def replacement(found: re.Match[str]) -> str:
            if found.start() in code or _is_ordinary_word(found):
                return found[0]
            return "/".join(titles[each] for each in found[0].split("/"))

        return mention.sub(replacement, text)

    return strip


def _is_ordinary_word(found: re.Match[str]) -> bool:
    """As Mark is in "Mark each finding", and pip wherever nobody is being addressed."""
    before = found.string[max(found.start() - _LOOK_BACK, 0) : found.start()]
    if found[0].islower():
        return not _ADDRESSES.search(before)
    return bool(_OPENS_SENTENCE.search(before) and _OBJECT.match(found.string, found.end()))
