"""The text of an HTML page, as Markdown with its links.

It runs as `python -P extraction.py ADDRESS SECONDS`, with the page on standard input, since
nothing could stop a parser on a thread. It prints a JSON list of the title and the text.
"""

import json
import re
import signal
import sys
from contextlib import suppress
from typing import Any
from urllib.parse import urldefrag, urljoin

MOST_LINKS = 60
TITLE_CHARACTERS = 300
LABEL_CHARACTERS = 80
LINK_CHARACTERS = 300


def extract(html: str, address: str) -> tuple[str, str]:
    import trafilatura

    # It takes a fragment, which a browser would show, for no page at all.
    tree = trafilatura.load_html(html if "<html" in html.lower() else f"<html>{html}</html>")
    if tree is None:
        return "", ""
    title = " ".join(tree.xpath("string(//title[not(ancestor::svg)])").split())
    title = title if len(title) <= TITLE_CHARACTERS else ""  # A cut could halve a secret.
    links = _links(tree, address)
    _join_articles(tree)
    text = trafilatura.extract(
        tree, output_format="markdown", include_links=True, favor_recall=True
    ) or trafilatura.html2txt(tree)
    others = [f"- [{label}]({url})" for url, label in links.items() if f"({url})" not in text]
    if len(others) > MOST_LINKS:
        others[MOST_LINKS:] = [f"And {len(others) - MOST_LINKS} more."]
    return title, "\n".join([text, "", "Other links:", *others]) if others else text


def _join_articles(tree: Any) -> None:
    """Of a thread's posts or a list of releases, only the first would pass for the main text."""
    articles = tree.xpath("//article[not(ancestor::article | ancestor::aside | ancestor::nav)]")
    if len(articles) < 2:
        return
    whole = next(
        each for each in articles[0].iterancestors() if each in articles[-1].iterancestors()
    )
    for article in articles:
        article.tag = "section"
        for part in article.iter("section", "div"):  # Their names also mark a main text.
            for name in ("class", "id", "itemprop", "role"):
                part.attrib.pop(name, None)
    joined = whole.makeelement("article")
    joined.extend(list(whole))
    whole.append(joined)


def _links(tree: Any, address: str) -> dict[str, str]:
    """Makes each link whole. The main text lacks the menus, by which a reader goes on."""
    links: dict[str, str] = {}
    base = address
    with suppress(ValueError):
        base = urljoin(address, tree.xpath("string(//base/@href)"))
    refresh = tree.xpath(
        "string(//meta[translate(@http-equiv, 'REFSH', 'refsh')='refresh']/@content)"
    )
    if onward := re.search(r"url\s*=\s*['\"]?([^'\"]+)", refresh, re.IGNORECASE):
        tree.insert(0, redirect := tree.makeelement("a", href=onward[1]))
        redirect.text = "The page redirects here"
    for link in tree.findall(".//a[@href]"):
        if link.get("href").startswith("#"):  # It leads to no other page, and costs tokens.
            link.tag = "span"
            continue
        with suppress(ValueError):
            link.set("href", whole := urljoin(base, link.get("href").strip()))
            url, label = urldefrag(whole).url, " ".join(link.text_content().split())
            is_page = url.startswith(("http://", "https://")) and len(url) <= LINK_CHARACTERS
            if is_page and label and url != address:
                links.setdefault(url, label[:LABEL_CHARACTERS])
    return links


if __name__ == "__main__":
    signal.alarm(int(sys.argv[2]))  # So that it ends even if the server has died.
    json.dump(extract(sys.stdin.buffer.read().decode(), sys.argv[1]), sys.stdout)
