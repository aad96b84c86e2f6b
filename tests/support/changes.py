"""A run under review whose change is whatever a test needs, without an agent to write it."""

import re
from html import unescape
from io import BytesIO

from django.utils.html import strip_tags
from PIL import Image

from runs.models import Run
from runs.web.pages.run_page import RunPage


def png(colour, size=(40, 30)):
    Image.new("RGB", size, colour).save(file := BytesIO(), "PNG")
    return file.getvalue()


def numbered(count, **replaced):
    """``row 1`` and so on. ``n5="text"`` replaces the fifth."""
    return "".join(f"{replaced.get(f'n{n}', f'row {n}')}\n" for n in range(1, count + 1))


def set_change(run, checkout, before, after):
    """A file that is None in ``after`` is deleted."""
    base = checkout.commit(before) if before else checkout.head
    checkout.write({name: content for name, content in after.items() if content is not None})
    for name in (name for name, content in after.items() if content is None):
        (checkout.path / name).unlink()
    checkout.git("add", "--all")
    checkout.git("commit", "--quiet", "--message", "Change")
    return set_revisions(run, checkout, base, checkout.head)


def set_revisions(run, checkout, base, head):
    base_tree, tree = (checkout.git("rev-parse", f"{each}^{{tree}}") for each in (base, head))
    Run.objects.filter(pk=run.pk).update(
        base_commit=base, base_tree=base_tree, head_commit=head, tree_hash=tree
    )
    run.refresh_from_db()
    return run


def shown_lines(html):
    """The kind and the text of each line of a diff."""
    found = re.findall(r'class="diff-line (\w+)".*<span class="diff-text">(.*)', html)
    texts = (re.split(r'<span class="diff-aside"|<div', text)[0] for _, text in found)
    return [
        (kind, unescape(strip_tags(text))) for (kind, _), text in zip(found, texts, strict=True)
    ]


def pending_urls(html):
    return [unescape(url) for url in re.findall(r'diff-pending"[^>]* hx-get="([^"]*)"', html)]


def changes_of(user, run):
    """The comparisons that the run's page offers to that person."""
    return RunPage(user, run).changes


def lines_in(comparison):
    """The kind and the text of each line that is shown, by file."""
    for diff in (files := comparison.listing.page):
        diff.load()
    return {
        diff.file.path: [
            (row.line.kind, row.line.text)
            for part in diff.parts
            for block in part.blocks
            for row in block
        ]
        for diff in files
    }
