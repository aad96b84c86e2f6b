"""A page's bytes as characters, by the rules that browsers follow."""

import codecs
import re
from contextlib import suppress

DECLARED_WITHIN_BYTES = 4096

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16le",
    codecs.BOM_UTF16_BE: "utf-16be",
}
_DECLARATION = re.compile(rb"<(?:meta\s[^<>]*charset|\?xml\s[^<>]*encoding)[\s=\"']+([\w-]+)", re.I)
# Python also has codecs that no page means, such as punycode.
_OF_THE_WEB = re.compile(r"utf-(8|16)|ascii|cp\d|iso|koi8|euc|gb|big5|shift_jis|mac|tis")
# Pages that name the first use characters which only the second has.
_WIDER = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "big5hkscs",
}


def decode(content: bytes, charset: str, *, is_markup: bool) -> str:
    """A byte order mark decides, then the header's ``charset``, then the page's own word."""
    for mark, codec in _MARKS.items():
        if content.startswith(mark):
            return content.removeprefix(mark).decode(codec, "replace")
    codec = _codec(charset)
    if not codec and is_markup and (own := _DECLARATION.search(content[:DECLARED_WITHIN_BYTES])):
        codec = re.sub("utf-16.*", "utf-8", _codec(own[1].decode()))  # It was legible as ASCII.
    if not codec:
        with suppress(UnicodeError):
            return content.decode()
    return content.decode(codec or "cp1252", "replace")


def _codec(label: str) -> str:
    try:
        name = codecs.lookup(label).name
    except (LookupError, ValueError):
        return ""
    return _WIDER.get(name, name) if _OF_THE_WEB.match(name) else ""
