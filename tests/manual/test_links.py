import re

import pytest
from markdown_it import MarkdownIt

from tests.manual.pages import PAGES, ROOT

each_page = pytest.mark.parametrize("file", PAGES, ids=lambda file: str(file.relative_to(ROOT)))


def spans(file):
    tokens = MarkdownIt("commonmark").enable("table").parse(file.read_text(encoding="utf-8"))
    return [child for token in tokens for child in token.children or []]


def links(file):
    found = (span.attrGet("href") or span.attrGet("src") for span in spans(file))
    return [link for link in found if link and "://" not in link]


def anchors(file):
    headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_somewhere(file):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = file.parent / path if path else file
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(file) if not leads_somewhere(link)] == []


@each_page
def test_every_module_that_is_named_exists(file):
    code = [span.content for span in spans(file) if span.type == "code_inline"]
    modules = [text for text in code if re.fullmatch(r"\w+(/\w+)+\.py", text)]
    assert [m for m in modules if not ((ROOT / m).exists() or (ROOT / "runs" / m).exists())] == []


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    listed = {ROOT / link.partition("#")[0] for link in links(readme)}
    assert set(others) - listed == set()
