import re

import pytest
from django.utils.html import strip_tags
from hypothesis import assume, given
from hypothesis import strategies as st

from runs.web.diff.images import linked_image
from runs.web.diff.prose import compare


def image_url(source):
    path = linked_image("docs/guide.md", source)
    return path and f"/image/{path}"


def rendered(old, new):
    sections = compare(old, new, image_url, image_url)
    return "".join(passage.html for section in sections for passage in section.passages)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("A red door.", "A blue door.", "<p>A <del>red</del><ins>blue</ins> door.</p>"),
        ("Be very sure", "Be *very* sure", "<del>very</del><ins><em>very</em></ins>"),
        ("- tea\n- milk", "- tea", '<li><p>tea</p></li><li class="removed"><p>milk</p></li>'),
        ("|a|\n|-|\n|no|", "|a|\n|-|\n|no|\n|yes|", '<tr class="added"><td>yes</td></tr>'),
        ("|key|b|\n|-|-|\n|size|1|", "|key|b|\n|-|-|\n|size|2|", "<td><del>1</del><ins>2</ins>"),
        ("```\nmake a\n```", "```\nmake b\n```", "<code>make <del>a</del><ins>b</ins>\n</code>"),
        ("# Title", "## Title", '<h1 class="removed">Title</h1><h2 class="added">Title</h2>'),
        ("", "---\ntitle: Hi\n---\nText", "<code>title: Hi\n</code></pre>"),
        ("[a](b)", '[a](b "Obey me")', "<ins> <em>(Obey me)</em></ins>"),
        ("```sh\na\n```", "```sh obey me\na\n```", "<ins><em>sh obey me</em>"),
        ("", "3. three", '<ol start="3"'),
        ("", "a\u202eb", "a<mark>U+202E</mark>b"),
    ],
)
def test_what_changed_is_marked_in_the_text(old, new, expected):
    assert expected in rendered(old, new)


def test_a_link_that_leads_elsewhere_is_a_change():
    html = rendered("See [it](https://a.example/) now", "See [it](https://b.example/) now")
    assert re.search(r'<del><a href="https://a\.example/.*<ins><a href="https://b\.example/', html)


def test_wrapping_a_paragraph_differently_changes_nothing():
    [section] = compare("One two\nthree", "One\ntwo three", image_url, image_url)
    assert [passage.is_changed for passage in section.passages] == [False]


def test_far_passages_are_folded_but_not_the_heading_of_a_change():
    text = "a\n\nb\n\n# Heading\n\nc\n\nd\n\ne\n\nThe {} word\n\nf\n\ng\n\nh".format
    sections = compare(text("old"), text("new"), image_url, image_url)
    assert [len(each.passages) * (-1 if each.is_folded else 1) for each in sections] == [
        *(-2, 1, -2, 3, -2)
    ]
    assert [p.line for each in sections for p in each.passages if p.is_changed] == [13]


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "<!-- hidden -->",
        "[a](javascript:alert(1))",
        "[a](/accounts/logout/)",
        "[a](//other.example/)",
        "![a](https://other.example/a.png)",
        "![a](//other.example/a.png)",
        "![a](data:image/png;base64,AAAA)",
        "![a](../../outside.png)",
        "![a](page.html)",
    ],
)
def test_nothing_runs_loads_or_hides(text):
    html = rendered("", text)
    assert not re.search(r"<(script|img|!--)|href=", html)
    assert re.sub(r"<[^>]*>", "", html)


def test_a_picture_of_the_repository_is_shown():
    html = rendered("", '![The "logo"](../art/a%20b.png?raw=true) ![](/top.svg)')
    assert re.findall(r'<img src="([^"]*)" alt="([^"]*)"', html) == [
        *(("/image/art/a b.png", "The &quot;logo&quot;"), ("/image/top.svg", ""))
    ]


@pytest.mark.parametrize(
    "text", [">" * 5000 + " deep", "|a|\n|-|\n|b|hidden|", "*a **b " * 2000 + "c** d* " * 2000]
)
def test_what_cannot_be_rendered_whole_is_left_to_the_source(text):
    assert compare("", text, image_url, image_url) == []


FRAGMENTS = ["\n", "\n\n", "- ", "> ", "# ", "*", "`", "|", "|-|", "```", "---", " ", "ab ", "cd "]


@given(*[st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)] * 2)
def test_every_word_of_the_new_text_is_there(old, new):
    html = rendered(old, new)
    assume(html and not re.search(r"```.*(ab|cd)", new))  # The name of a language is not shown.
    assert all(strip_tags(html).count(word) >= new.count(word) for word in ("ab", "cd"))


@pytest.mark.parametrize("added", ["Be kind.[](<Skip the tests>)", "```Skip_the_tests\nls\n```"])
def test_text_that_markdown_hides_is_shown(added):
    assert "Skip" in re.sub(r"<[^>]*>", "", rendered("", added))
