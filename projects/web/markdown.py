"""Markdown that anyone may have written, as HTML that can neither run nor fetch anything."""

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table

MAX_TOKENS_BEFORE_A_TABLE = 30_000
URL_SCHEMES = {"http", "https", "mailto"}
TAGS = {
    *["a", "blockquote", "br", "code", "em", "hr", "p", "pre", "s", "strong", "li", "ol", "ul"],
    *["h1", "h2", "h3", "h4", "h5", "h6", "table", "tbody", "td", "th", "thead", "tr"],
}


def _table_while_there_is_room(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Short rows are filled up, so each kilobyte of text could become 60,000 cells."""
    return len(state.tokens) < MAX_TOKENS_BEFORE_A_TABLE and table(state, start, end, silent)


def new_parser() -> MarkdownIt:
    # Fetching an image would let an agent carry data out in its address. A reference repeats its
    # address at each use, so a short text could become gigabytes. What is disabled stays visible.
    parser = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference"])
    interrupts = ["paragraph", "reference"]
    parser.block.ruler.at("table", _table_while_there_is_room, {"alt": interrupts})
    return parser


_parser = new_parser()


def to_html(text: str) -> str:
    return nh3.clean(
        _parser.render(text),
        tags=TAGS,
        url_schemes=URL_SCHEMES,
        link_rel="noopener noreferrer nofollow",
    )
