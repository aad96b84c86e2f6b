import os
import sys
import tracemalloc

import pytest

from runs.workspace.changes import (
    LONGEST_LINE,
    ChangedFile,
    Line,
    added_lines,
    changed_files,
    diff_text,
    file_at,
    parse_hunks,
)

POEM = "".join(f"line {number}\n" for number in range(1, 21))


@pytest.fixture
def change(repository, worktree, agent):
    """Go from one set of files to another, where None deletes, and give the arguments of a diff."""

    def change(before, after):
        agent.write(before)
        base = worktree.snapshot("Before")
        for name, content in after.items():
            (agent.path / name).unlink() if content is None else agent.write({name: content})
        return repository, base.commit, worktree.snapshot("After").tree

    return change


def test_each_kind_of_change_is_listed_with_its_counts(change):
    pair = change(
        {"edit": "a\nb\n", "gone": "x\n", "old": POEM},
        {"edit": "a\nc\nd\n", "gone": None, "old": None, "new": POEM + "end\n", "pic": b"\0\1"},
    )
    assert changed_files(*pair) == [
        ChangedFile("edit", None, "modified", 2, 1, False),
        ChangedFile("gone", None, "deleted", 0, 1, False),
        ChangedFile("new", "old", "renamed", 1, 0, False),
        ChangedFile("pic", None, "added", 0, 0, True),
    ]
    assert "rename from old" in diff_text(*pair, "new").text
    assert list(added_lines(*pair))[:3] == [("edit", 2, "c"), ("edit", 3, "d"), ("new", 21, "end")]


@pytest.mark.parametrize("name", ["a b", 'tab\t"q"\\', "*", "-p", "日本語", "line\nbreak", "b/x"])
def test_an_odd_name_is_the_same_everywhere(change, name):
    pair = change({}, {name: "mine\n", "other": "theirs\n"})
    assert name in [file.path for file in changed_files(*pair)]
    assert (name, 1, "mine") in added_lines(*pair)
    assert parse_hunks(diff_text(*pair, name).text)[0].lines == [Line("added", None, 1, "mine")]
    assert "theirs" not in diff_text(*pair, name).text
    assert file_at(pair[0], pair[2], name, 100) == b"mine\n"


@pytest.mark.skipif(sys.platform == "darwin", reason="APFS only stores UTF-8 names.")
def test_a_name_or_content_that_is_not_utf8_can_be_shown(change):
    pair = change({}, {os.fsdecode(b"caf\xe9"): b"th\xe9\n"})
    [file] = changed_files(*pair)
    assert file.path == "caf\\xe9"
    assert "+th\N{REPLACEMENT CHARACTER}" in diff_text(*pair, file.path).text


def test_lines_are_numbered_even_when_they_look_like_headers(change):
    pair = change(
        {"a": "-- x\nsame\fpage\nend", "b": ""}, {"a": "++ y\nsame\fpage\nend", "b": "@@"}
    )
    first, second = parse_hunks(diff_text(*pair).text)
    assert first.header == "@@ -1,3 +1,3 @@"
    assert first.lines == [
        Line("removed", 1, None, "-- x"),
        Line("added", None, 1, "++ y"),
        Line("context", 2, 2, "same\fpage"),
        Line("context", 3, 3, "end"),
    ]
    assert second.lines == [Line("added", None, 1, "@@")]
    assert list(added_lines(*pair)) == [("a", 1, "++ y"), ("b", 1, "@@")]


def test_attributes_hide_nothing_even_once_they_have_landed(change, checkout):
    checkout.commit({".gitattributes": "* -diff\n"})
    pair = change({}, {".gitattributes": "* binary\n", "keys.py": "KEY = 1\n"})
    assert not any(file.is_binary for file in changed_files(*pair))
    assert "+KEY = 1" in diff_text(*pair).text
    assert ("keys.py", 1, "KEY = 1") in added_lines(*pair)


def test_a_nul_byte_does_not_hide_a_file_from_the_scan(change):
    assert ("keys.py", 2, "KEY = 1") in added_lines(*change({}, {"keys.py": "#\0\nKEY = 1\n"}))


def test_a_huge_diff_is_cut_for_review_and_scanned_whole_in_little_memory(change):
    straddling = "x" * (LONGEST_LINE - 4) + "SECRET" + "x" * (20 * LONGEST_LINE)
    pair = change({}, {"big": f"first\n{straddling}\nSECRET\n"})
    tracemalloc.start()
    diff = diff_text(*pair, limit=1000)
    found = {number for _, number, text in added_lines(*pair) if "SECRET" in text}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert diff.truncated
    assert diff.text.endswith("+first\n")
    assert found == {2, 3}
    assert peak < 10 * LONGEST_LINE


@pytest.mark.parametrize("path", ["absent", "src", "src/", "../a", "/a", "", "a\0", "src/*"])
def test_only_a_file_can_be_read_from_a_commit(change, path):
    repository, _, head = change({}, {"src/a": "0123456789"})
    assert file_at(repository, head, "src/a", 4) == b"0123"
    assert file_at(repository, head, path, 4) is None
