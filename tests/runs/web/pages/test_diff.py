import html
import re

import pytest
from django.urls import reverse
from django.utils.html import strip_tags
from hypothesis import given
from hypothesis import strategies as st

from runs.models import Run
from runs.web.diff import comparison as diff
from runs.web.diff.highlighting import highlight
from runs.web.pages.run_page import RunPage
from runs.workspace.changes import Hunk, Line
from tests.support.model_server import say
from tests.support.runs import review, work, write

pytestmark = pytest.mark.whole_runs


def coloured(path, *texts):
    hunk = Hunk("@@", [Line("added", None, n, text) for n, text in enumerate(texts, 1)])
    return [markup for _, markup in highlight(path, hunk)]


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


@pytest.fixture
def changed(start, checkout):
    """A run whose change is the given files."""

    def change(files):
        run = start()
        head = checkout.commit(files)
        Run.objects.update(head_commit=head, tree_hash=checkout.git("rev-parse", "HEAD^{tree}"))
        return run

    return change


def test_a_big_file_is_loaded_on_demand_and_says_where_it_is_cut(changed, read):
    lines = "".join(f"row {number}\n" for number in range(diff.MAX_LINES_PER_FILE + 1))
    page = read(changed({"big & bold.txt": lines, "small.txt": "tiny\n", "logo.png": b"\0\1"}))
    assert "tiny" in page
    assert "A binary file is not shown" in page
    assert "row 1" not in page
    patch = read(html.unescape(re.search(r'hx-get="([^"]*\?path=[^"]*)"', page)[1]))
    assert "row 4000" in patch
    assert f"row {diff.MAX_LINES_PER_FILE}" not in patch
    assert "too large to show" in patch


def test_many_files_are_listed_a_page_at_a_time(changed, read, monkeypatch):
    monkeypatch.setattr(diff, "FILES_PER_PAGE", 2)
    page = read(changed({f"file-{number}.txt": f"{number}\n" for number in range(3)}))
    assert "3 files" in page
    assert "file-2.txt" not in page
    assert "file-2.txt" in read(re.search(r'hx-get="([^"]*/from/2/)"', page)[1])


TWO_REVIEWS = """
id: twice
name: Twice
start: write
nodes:
  - {id: write, type: prompt}
  - {id: review, type: check, gate_kind: human-review, branches: [approved]}
  - {id: notes, type: prompt}
  - {id: done, type: terminal}
edges:
  - {from: write, to: review}
  - {from: review, to: notes, when: approved}
  - {from: notes, to: done}
"""


def test_a_second_review_shows_what_is_new_and_offers_the_whole(
    start, model, checkout, owner, read
):
    checkout.write({".agentweaver/workflows/twice.yaml": TWO_REVIEWS})
    model.script(write("first.txt", "Approved line\n"), say("Done."))
    run = work(start("twice"))
    model.script(write("second.txt", "Later line\n"))
    page = read(review(owner, run))
    assert "Later line" in page
    assert "Approved line" not in page
    whole = reverse("runs:diff", args=[run.pk, RunPage(owner, run).whole_change.token])
    assert whole in page
    assert "Approved line" in read(whole)
