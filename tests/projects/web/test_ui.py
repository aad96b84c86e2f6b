import re
from datetime import timedelta
from itertools import product
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders
from django.template import Context, Template
from django.utils import timezone


def render(source, **context):
    return Template("{% load ui %}" + source).render(Context(context))


def test_a_state_is_icon_word_and_colour():
    html = render('{% state "failed" word %}', word="<i>Broken")

    assert re.fullmatch(
        r'<span class="state tone-failed"><svg.*</svg>&lt;i&gt;Broken</span>', html, re.S
    )


def test_markdown_renders_code_tables_and_links():
    text = "```\na < b\n```\n\n| a |\n|---|\n| b |\n\n[docs](https://example.com)"

    html = render("{{ text|markdown }}", text=text)

    assert "<code>a &lt; b" in html
    assert "<td>b</td>" in html
    assert '<a href="https://example.com" rel="noopener noreferrer nofollow">' in html


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        '<button hx-post="/">Approve</button>',
        "![chart](https://example.com/a.png)",
        "[click](javascript:alert(1))",
    ],
)
def test_markdown_can_neither_run_nor_fetch_anything(text):
    html = render("{{ text|markdown }}", text=text)

    assert not re.search(r'<(script|button|img)|href="javascript', html)


@pytest.mark.parametrize(
    ("minutes", "words"),
    [(0, "just now"), (-5.5, "5 min ago"), (-3000, "2 d ago"), (150, "in 2 h")],
)
def test_a_time_is_told_relative_to_now(minutes, words):
    moment = timezone.now() + timedelta(minutes=minutes)

    assert f">{words}</time>" in render("{% relative_time moment %}", moment=moment)


def test_a_role_includes_the_ones_below_it(rf, project, contributor):
    request = rf.get("/")
    request.user = contributor
    source = "{% for role in roles %}{% has_role project role %} {% endfor %}"

    html = render(
        source, request=request, project=project, roles=["viewer", "contributor", "owner"]
    )

    assert html == "True True False "


def luminance(colour):
    channels = [value / 255 for value in bytes.fromhex(colour)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", [0, 1], ids=["light", "dark"])
def test_text_has_enough_contrast_on_every_surface(theme):
    css = Path(finders.find("css/tokens.css")).read_text()
    tokens = re.findall(r"--([\w-]+): light-dark\(#(\w{6}), #(\w{6})\)", css)
    light = {name: luminance(pair[theme]) for name, *pair in tokens} | {"on-accent": 1}
    inks = ["text", "text-muted", "accent", "running", "attention", "done", "failed"]
    surfaces = [name for name in light if name.startswith("surface") or name.endswith("-tint")]
    pairs = [
        *product(inks, surfaces),
        *product(["on-accent"], ["accent-solid", "accent-solid-hover"]),
    ]

    def contrast(pair):
        darker, lighter = sorted(light[name] for name in pair)
        return (lighter + 0.05) / (darker + 0.05)

    assert surfaces
    assert [pair for pair in pairs if contrast(pair) < 4.5] == []


@pytest.mark.parametrize(
    "text",
    [
        f"[a]: https://example.com/{'x' * 2000}\n\n" + "[a] " * 2000,
        ("|a" * 100 + "\n" + "|-" * 100 + "\n" + "b\n" * 100 + "\n") * 20,
    ],
    ids=["references", "tables"],
)
def test_a_short_markdown_text_cannot_become_a_huge_page(text):
    assert len(render("{{ text|markdown }}", text=text)) < 200_000


def test_a_markdown_image_is_shown_as_a_link():
    html = render("{{ text|markdown }}", text="![chart](https://example.com/a.png)")

    assert '!<a href="https://example.com/a.png"' in html


def test_backticks_set_code_and_everything_else_stays_text():
    html = render("{{ text|code_spans }}", text="Run `a <b>` on *c* <i> `")

    assert html == "Run <code>a &lt;b&gt;</code> on *c* &lt;i&gt; `"
