"""A comparison's files, lines, images and Viewed marks, as the server gives them."""

import re
from html import unescape

import pytest
from django.urls import reverse

from projects.repository.git import Git
from runs.web.diff import comparison, views
from runs.web.diff.folding import PIECE_LINES
from runs.workspace.file_lines import LONGEST_LINE_BYTES
from tests.support.changes import (
    changes_of,
    lines_in,
    numbered,
    pending_urls,
    png,
    set_change,
    set_revisions,
    shown_lines,
)
from tests.support.filters import use_git_crypt, use_lfs

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def whole(in_review, checkout, owner):
    return lambda before, after: (
        changes_of(owner, set_change(in_review, checkout, before, after)).whole
    )


def fold_urls(html):
    found = re.findall(r'hx-get="([^"]*)"(?: title="([^"]*)"|>(Show [^<]*))', html)
    return [(title or text, unescape(url)) for url, title, text in found]


def test_a_huge_file_goes_on_in_pieces_to_its_last_line(whole, read):
    text = numbered(6000)
    urls, pieces = [f"{whole({}, {'big & bold.txt': text}).url}?path=big+%26+bold.txt"], []
    while urls:
        html = read(urls.pop())
        pieces.append(shown_lines(html))
        urls += pending_urls(html)
    assert [line for piece in pieces for _, line in piece] == text.splitlines()
    assert max(map(len, pieces)) <= 2 * PIECE_LINES


def test_unchanged_lines_unfold_from_either_end_or_all_at_once(whole, read):
    change = whole({"a.txt": numbered(100)}, {"a.txt": numbered(100, n10="ten", n90="ninety")})
    folds = fold_urls(read(change.url))
    assert [label for label, _ in folds] == [
        "Show 6 unchanged lines",
        *("Show the next lines", "Show the lines before", "Show 73 unchanged lines"),
        "Show 7 unchanged lines",
    ]
    rows = [[int(text[4:]) for _, text in shown_lines(read(url))] for _, url in folds]
    spans = [(1, 6), (14, 33), (67, 86), (14, 86), (94, 100)]
    assert rows == [list(range(first, last + 1)) for first, last in spans]
    assert "Show 53 unchanged lines" in read(folds[1][1])


def test_many_files_are_listed_a_page_at_a_time(whole, read, monkeypatch):
    monkeypatch.setattr(comparison, "FILES_PER_PAGE", 2)
    html = read(whole({}, dict.fromkeys(["a.txt", "B.txt", "z/c.txt"], "x\n")).url)
    assert "3 files" in html
    assert re.findall(r'data-path="(.*?)"', html) == ["z/c.txt", "a.txt"]
    assert re.findall(r'data-path="(.*?)"', read(pending_urls(html)[-1])) == ["B.txt"]


def test_renames_links_submodules_and_a_file_that_became_a_folder(in_review, checkout, owner, read):
    base = checkout.commit({"old.txt": numbered(9), "a": "file\n", "link.md": "text\n"})
    checkout.git("rm", "--quiet", "old.txt", "a", "link.md")
    checkout.write({"new.txt": numbered(9, n9="nine"), "a/b": "inside\n"})
    (checkout.path / "link.md").symlink_to("new.txt")
    checkout.git("add", "--all")
    checkout.git("update-index", "--add", "--cacheinfo", f"160000,{base},module")
    checkout.git("commit", "--quiet", "--message", "Change")
    checkout.git("config", "color.ui", "always")
    checkout.git("config", "diff.external", "false")
    change = changes_of(owner, set_revisions(in_review, checkout, base, checkout.head)).whole

    assert {diff.file.path: shown_lines(read(diff.url))[-2:] for diff in change.listing.page} == {
        "a": [("removed", "file")],
        "a/b": [("added", "inside")],
        "link.md": [("removed", "text"), ("added", "new.txt")],
        "module": [("added", f"Subproject commit {base}")],
        "new.txt": [("removed", "row 9"), ("added", "nine")],
    }
    assert "Rendered" not in read(change.url)


def test_what_a_line_does_not_show_is_said(whole, read):
    after = {"end.txt": "same", "long.txt": "x" * (LONGEST_LINE_BYTES + 1234) + "\nnext\n"}
    html = read(whole({"end.txt": "same\n"}, after).url)
    assert html.count("No newline at the end of the file") == 1
    assert "The line goes on for 1,234 bytes" in html
    assert shown_lines(read(pending_urls(html)[0])) == [("added", "next")]


def test_a_document_too_long_to_render_is_shown_as_its_source(whole, read):
    html = read(whole({}, {"a.md": "A paragraph.\n\n" * 20_000, "b.bin": b"\0"}).url)
    assert "cannot be rendered whole" in html
    assert shown_lines(html)[0] == ("added", "A paragraph.")
    assert "A binary file is not shown" in read(pending_urls(html)[-1])


def test_a_thread_brings_its_line_and_its_file_into_view(whole, in_review, read):
    before = {"a.txt": numbered(50), "same.txt": numbered(9), "gone.txt": "Gone\n"}
    change = whole(before, {"a.txt": numbered(50, n1="one"), "gone.txt": None})
    for number, (path, line) in enumerate([("a.txt", 40), ("same.txt", 9), ("gone.txt", 1)], 1):
        in_review.comments.create(
            number=number,
            step=in_review.steps.last(),
            kind="change",
            text=f"About {path}",
            path=path,
            line=line,
            revision=change.base,
        )
    html = read(change.url)
    assert re.search(r"row 40</span><div.*?About a.txt.*row 41", html, re.DOTALL)
    assert html.count("About gone.txt") == 1
    assert "About same.txt" in read(f"{change.url}?path=same.txt")
    assert lines_in(change)["same.txt"] == [("context", f"row {n}") for n in range(6, 10)]


def image_of(change, path, side="new"):
    url = reverse("runs:diff_image", args=[change.run.pk, change.token])
    return f"{url}?side={side}&path={path}"


def test_an_image_is_served_as_it_was_and_as_it_is(whole, as_user, viewer, outsider, monkeypatch):
    change = whole({"a.png": png("red")}, {"a.png": png("blue"), "a.html": "<script></script>"})
    get = as_user(viewer).get
    assert [get(image_of(change, "a.png", side)).content for side in ("old", "new")] == [
        *(png("red"), png("blue"))
    ]
    for path in ("a.html", "README.md", "none.png", "../a.png"):
        assert get(image_of(change, path)).status_code == 404
    assert as_user(outsider).get(image_of(change, "a.png")).status_code == 404
    monkeypatch.setattr(views, "MAX_IMAGE_BYTES", 10)
    assert get(image_of(change, "a.png")).status_code == 400


def test_an_encrypted_file_is_read_as_its_owner_sees_it(whole, checkout, read):
    use_git_crypt(checkout)
    change = whole({}, {"old.key": "old plain text\nand more\n"})
    expected = [("context", "old plain text"), ("added", "and more")]
    assert shown_lines(read(change.url)) == expected
    assert shown_lines(read(f"{change.url}?path=old.key")) == expected


def test_an_image_in_lfs_is_shown_and_not_its_pointer(whole, checkout, as_user, owner):
    use_lfs(checkout)
    before = {".gitattributes": "*.png filter=lfs -text\n", "a.png": png("red")}
    change, get = whole(before, {"a.png": png("blue")}), as_user(owner).get
    assert get(image_of(change, "a.png", "old")).content == png("red")
    assert get(image_of(change, "a.png")).content == png("blue")


def test_an_svg_is_never_a_page_of_ours(whole, as_user, owner):
    response = as_user(owner).get(image_of(whole({}, {"a.svg": "<svg/>"}), "a.svg"))
    assert response["Content-Disposition"] == "attachment"
    assert response["Content-Security-Policy"].startswith("sandbox; default-src 'none'")


@pytest.mark.parametrize(
    ("query", "status"),
    [
        *[(f"path={path}", 404) for path in ("README.md", "../x", "/etc", "a.txt&old_path=..")],
        *[(f"path={path}", 400) for path in ("", "a%00", "a.txt&start=-1", "a.txt&stop=x")],
        ("path=a.txt&start=9&stop=2&unfold_start=7", 200),
    ],
)
def test_only_the_lines_of_a_changed_file_can_be_asked_for(whole, as_user, owner, query, status):
    assert as_user(owner).get(f"{whole({}, {'a.txt': 'a'}).url}?{query}").status_code == status


def test_a_viewed_mark_is_personal_and_lapses_with_the_content(
    whole, in_review, checkout, as_user, owner, contributor, viewer, outsider
):
    change = whole({}, {"a.txt": "a\n", "b.txt": "b\n"})
    url = reverse("runs:diff_viewed", args=[in_review.pk, change.token])

    def mark(user, path, viewed="true"):
        return as_user(user).post(url, {"path": path, "viewed": viewed}).status_code

    def viewed_by(user):
        return [d.file.path for d in changes_of(user, in_review).whole.listing.page if d.is_viewed]

    assert [mark(user, "a.txt") for user in (owner, owner, viewer, outsider)] == [204] * 3 + [404]
    assert (mark(owner, "b.txt"), mark(owner, "README.md")) == (204, 404)
    assert [viewed_by(user) for user in (owner, contributor)] == [["a.txt", "b.txt"], []]

    set_revisions(in_review, checkout, change.base, checkout.commit({"b.txt": "unseen\n"}))
    mark(owner, "b.txt")  # From the page that still shows the earlier content.
    assert viewed_by(owner) == ["a.txt"]
    mark(owner, "a.txt", "false")
    assert [viewed_by(user) for user in (owner, viewer)] == [[], ["a.txt"]]


def test_a_request_costs_the_same_however_many_files_changed(
    whole, as_user, owner, monkeypatch, django_assert_max_num_queries
):
    change = whole({}, {f"{number}.txt": "x\n" for number in range(60)})
    client, commands, start = as_user(owner), [], Git.start
    client.get(change.url)
    monkeypatch.setattr(Git, "start", lambda *given: commands.append(given[1]) or start(*given))
    for url, processes in ((change.url, 5), (f"{change.url}?path=59.txt", 2)):
        commands.clear()
        with django_assert_max_num_queries(5):
            assert client.get(url).status_code == 200
        assert len(commands) == processes
