"""A Markdown file as it will read, with what was removed and added marked in the text.

HTML in it stays text, and the only pictures that it loads are those of the repository. Since a
person approves what they read here, no text of the source may be left out.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import accumulate, groupby
from operator import attrgetter
from typing import NamedTuple

import nh3
from django.utils.safestring import SafeString, mark_safe
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode as Node

from projects.web.markdown import TAGS, URL_SCHEMES, new_parser
from runs.web.diff.highlighting import visible
from runs.web.diff.pairing import WORD, differences, pairs_among, stretches

MAX_CHARACTERS = 200_000
MAX_NESTING = 20
MAX_TOKENS = 15_000
MAX_LINK_CHARACTERS = 500  # Each edit within a link repeats its address.

ImageUrl = Callable[[str], str | None]
"""Our address for an image's source, or None if it is not a picture of the repository."""

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(\w[\w-]*:.*?\n)---[ \t]*$", re.DOTALL | re.MULTILINE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_WEB_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
_parser = new_parser().enable("image")
_parser.options["maxNesting"] = MAX_NESTING + 2  # Its time on open brackets grows with this.


class Passage(NamedTuple):
    """One paragraph, list, table or the like. Its line is the first in the new source."""

    html: SafeString
    is_changed: bool
    line: int


class Section(NamedTuple):
    passages: list[Passage]
    is_folded: bool


class _Word(NamedTuple):
    html: str
    within: tuple[tuple[str, str], ...]
    """The start and end tags around it, so that a new link or emphasis counts as a change."""
    image: str | None = None
    """The source of the image that it describes."""


def compare(old: str, new: str, old_image: ImageUrl, new_image: ImageUrl) -> list[Section]:
    """Unchanged passages are folded, but for those beside a change and the heading above it.

    There are no sections if either text cannot be rendered whole.
    """
    before, after = _parse(old), _parse(new)
    if before is None or after is None:
        return []
    passages = list(_Renderer(old_image, new_image).passages(before, after))
    shown, heading = set(), 0
    for index, passage in enumerate(passages):
        if re.match(r"<h\d", passage.html):
            heading = index
        if passage.is_changed:
            shown |= {heading, index - 1, index, index + 1}
    runs = groupby(enumerate(passages), key=lambda each: each[0] not in shown)
    sections = [([passage for _, passage in run], is_far) for is_far, run in runs]
    return [Section(run, is_far and len(run) > 1) for run, is_far in sections]


def _parse(text: str) -> list[Node] | None:
    text = _FRONT_MATTER.sub(r"~~~~~~\n\1~~~~~~", re.sub(r"\r\n?", "\n", text))
    tokens = _parser.parse(text)
    if len(tokens) > MAX_TOKENS or _depth(tokens) > MAX_NESTING:
        return None
    return None if _drops_cells(tokens, text.split("\n")) else Node(tokens).children


def _depth(tokens: Sequence[Token]) -> int:
    levels = accumulate(token.nesting for token in tokens)
    depths = (at + _depth(each.children or ()) for at, each in zip(levels, tokens, strict=True))
    return max(depths, default=0)


def _drops_cells(tokens: Sequence[Token], lines: Sequence[str]) -> bool:
    """Markdown leaves out the cells of a row that its table has no columns for."""
    cells, row = 0, ""
    for token in tokens:
        if token.type == "tr_open" and token.map:
            cells, row = 0, lines[token.map[0]].strip("> \t")
        cells += token.type in ("td_open", "th_open")
        if token.type == "tr_close" and len(_CELL_BORDER.findall(row[1:-1])) >= cells:
            return True
    return False


class _Renderer(NamedTuple):
    old_image: ImageUrl
    new_image: ImageUrl

    def passages(self, old: Sequence[Node], new: Sequence[Node]) -> Iterator[Passage]:
        line = 1
        for before, after, is_same in _matched(old, new):
            line = after.map[0] + 1 if after and after.map else line
            yield Passage(_clean(self.html(before, after)), not is_same, line)

    def html(self, old: Node | None, new: Node | None, is_marked: bool = False) -> str:
        """Either may be missing. ``is_marked`` if something around it already says so."""
        node = new or old
        assert node is not None
        if node.type == "inline":
            return self._text(old, new)
        is_whole = not (old and new)
        start = f' start="{node.attrs["start"]}"' if "start" in node.attrs else ""
        mark = f' class="{"added" if new else "removed"}"' if is_whole and not is_marked else ""
        if node.type in ("fence", "code_block"):
            return f"<pre{mark}><code>{self._text(old, new)}</code></pre>"
        children = _matched(old.children if old else [], new.children if new else [])
        inner = "".join(self.html(before, after, is_whole) for before, after, _ in children)
        return f"<{node.tag}{start}{mark}>{inner}</{node.tag}>"

    def _text(self, old: Node | None, new: Node | None) -> str:
        before, after = (list(_words(node)) if node else [] for node in (old, new))
        if not (old and new):
            return _join(before, self.old_image) + _join(after, self.new_image)
        html, done = "", 0
        for removed, added in differences(before, after):
            html += _join(after[done : added.start], self.new_image)
            html += _join(before[removed], self.old_image, "del")
            html += _join(after[added], self.new_image, "ins")
            done = added.stop
        return html + _join(after[done:], self.new_image)


def _matched(
    old: Sequence[Node], new: Sequence[Node]
) -> Iterator[tuple[Node | None, Node | None, bool]]:
    """The nodes in order, each with its counterpart if it has one, and whether they are equal."""
    keys = ([_reading(node) for node in side] if old and new else side for side in (old, new))
    for is_same, before, after in stretches(*keys):
        olds, news = old[before], new[after]
        if is_same:
            yield from ((a, b, True) for a, b in zip(olds, news, strict=True))
            continue
        pairs = pairs_among(*([_plain(node) for node in side] for side in (olds, news)))
        if len(olds) == len(news) and olds[0].type in ("inline", "td", "th", "thead", "tbody"):
            pairs = [(index, index) for index in range(len(olds))]
        i = j = 0
        for a, b in (pair for pair in pairs if olds[pair[0]].tag == news[pair[1]].tag):
            yield from ((node, None, False) for node in olds[i:a])
            yield from ((None, node, False) for node in news[j:b])
            yield olds[a], news[b], _reading(olds[a]) == _reading(news[b])
            i, j = a + 1, b + 1
        yield from ((node, None, False) for node in olds[i:])
        yield from ((None, node, False) for node in news[j:])


def _reading(node: Node) -> tuple[object, ...]:
    """Equal for two nodes that read the same, however their lines are wrapped."""
    if node.type in ("inline", "fence", "code_block"):
        return node.tag, *_words(node)
    return node.tag, node.attrs.get("start"), *map(_reading, node.children)


def _plain(node: Node) -> str:
    kinds = ("inline", "fence", "code_block")
    return " ".join(each.content for each in node.walk() if each.type in kinds)


def _words(node: Node, within: tuple[tuple[str, str], ...] = ()) -> Iterator[_Word]:
    match node.type:
        case "softbreak":
            yield _Word(" ", within)
        case "hardbreak":
            yield _Word("<br>", within)
        case "image":
            yield _Word(escape(node.content), within, str(node.attrs["src"]))
        case "text" | "fence" | "code_block":
            if node.info.strip():
                yield _Word(f"<em>{visible(node.info)}</em>\n", within)
            yield from (_Word(visible(word), within) for word in WORD.findall(node.content))
        case "code_inline":
            yield _Word(f"<code>{visible(node.content)}</code>", within)
        case _:
            inside = within if node.type == "inline" else (*within, _tags(node))
            for child in node.children:
                yield from _words(child, inside)
            if node.type == "link" and not any(each.content.strip() for each in node.walk()):
                yield _Word(visible(str(node.attrs["href"])), inside)
    if title := node.attrs.get("title"):
        yield _Word(f" <em>({visible(str(title))})</em>", within)


def _tags(node: Node) -> tuple[str, str]:
    if node.type != "link":
        return f"<{node.tag}>", f"</{node.tag}>"
    address = str(node.attrs["href"])
    title = escape(address[:MAX_LINK_CHARACTERS])
    href = f' href="{title}"' if len(address) <= MAX_LINK_CHARACTERS else ""
    return f'<a{href} title="{title}">', "</a>"


def _join(words: Sequence[_Word], image_url: ImageUrl, tag: str = "") -> str:
    html = ""
    for within, same in groupby(words, key=attrgetter("within")):
        text = "".join(_word(each, image_url) for each in same)
        html += "".join([*(start for start, _ in within), text, *(end for _, end in within[::-1])])
    return f"<{tag}>{html}</{tag}>" if tag and html else html


def _word(word: _Word, image_url: ImageUrl) -> str:
    if word.image is None:
        return word.html
    if url := image_url(word.image):
        return f'<img src="{escape(url)}" alt="{word.html}" loading="lazy">'
    return f"<code>Image: {word.html} ({visible(word.image[:MAX_LINK_CHARACTERS])})</code>"


def _clean(html: str) -> SafeString:
    """A link within the repository would lead to a page of ours, so it keeps only its title."""
    cleaned = nh3.clean(
        html,
        tags={*TAGS, "del", "img", "ins", "mark"},
        attributes={
            "*": {"class"},
            "a": {"href", "title"},
            "img": {"src", "alt", "loading"},
            "ol": {"start"},
        },
        attribute_filter=lambda _, name, value: (
            None if name == "href" and not _WEB_ADDRESS.match(value) else value
        ),
        url_schemes=URL_SCHEMES,
        link_rel="noopener noreferrer nofollow",
    )
    return mark_safe(cleaned)
