import html
import re

import pytest
from django.utils.html import strip_tags
from hypothesis import given
from hypothesis import strategies as st

from runs.web.diff.folding import Shown
from runs.web.diff.highlighting import highlight
from runs.web.diff.rows import blocks_of
from runs.workspace.changes import Line


def coloured(path, *texts):
    lines = [Line("added", None, n, text) for n, text in enumerate(texts, 1)]
    return highlight(path, lines, {})


def test_a_string_keeps_its_colour_across_lines():
    assert coloured("a.py", 'x = """', "if", '"""')[1] == '<span class="syntax-string">if</span>'


def test_characters_that_hide_or_reorder_text_are_shown():
    assert coloured("a.txt", "a\u202eb") == ["a<mark>U+202E</mark>b"]


def test_crlf_shows_only_where_line_ends_are_mixed():
    assert coloured("a.txt", "a\r", "b\r") == ["a", "b"]
    assert coloured("a.txt", "a\r", "b") == ["a<mark>U+000D</mark>", "b"]


@given(
    st.sampled_from(["a.py", "a.html", "a.md", "a.yaml", "Makefile", "a.unknown"]),
    st.lists(st.text("<>&\"'`#/*-{}: \taé", max_size=20), max_size=6),
)
def test_colouring_never_changes_the_text(path, lines):
    assert [html.unescape(strip_tags(line)) for line in coloured(path, *lines)] == lines


def rows_of(path, old, new):
    lines = [Line("removed", n, None, text) for n, text in enumerate(old, 1)]
    lines += [Line("added", None, n, text) for n, text in enumerate(new, 1)]
    return [r for block in blocks_of(path, Shown(0, lines), {}, is_from_base=True) for r in block]


@pytest.mark.parametrize(
    ("old", "new", "marked"),
    [
        ("total = price * count", "total = cost * count", [["price"], ["cost"]]),
        ("send(to, body)", "send(to, body, urgent)", [[], [", urgent"]]),
        ("It is very good indeed", "It is rather bad indeed", [["very good"], ["rather bad"]]),
        ("今日は晴れです", "今日は雨です", [["晴れ"], ["雨"]]),
        ("nothing alike", "wholly other", [[], []]),
    ],
)
def test_the_words_that_changed_within_a_line_are_marked(old, new, marked):
    rows = rows_of("a.txt", [old], [new])
    assert [re.findall(r'"diff-edit">([^<]*)', row.html) for row in rows] == marked


def test_a_changed_line_stands_beside_the_one_that_it_replaces():
    rows = rows_of("a.py", ["limit = 10", "gone()"], ["# Raised", "import os", "limit = 20"])
    assert [(row.line.text, row.level) for row in rows] == [
        *(("limit = 10", 3), ("gone()", 4)),
        *(("# Raised", 1), ("import os", 2), ("limit = 20", 3)),
    ]


@given(*[st.lists(st.text("<>&'# ab(1", max_size=12), max_size=5)] * 2)
def test_marking_never_changes_the_text_or_the_order(old, new):
    rows = rows_of("a.py", old, new)
    assert [html.unescape(strip_tags(row.html)) for row in rows] == old + new
    for side in (rows[: len(old)], rows[len(old) :]):
        assert [row.level for row in side] == sorted({row.level for row in side})
