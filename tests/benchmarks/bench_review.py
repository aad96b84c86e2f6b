"""How soon the review of a 300-file change can be used, in Chromium with an empty cache."""

import sysconfig
from pathlib import Path
from statistics import median

from tests.runs.web.diff.conftest import as_user, changed, site, visit

__all__ = ["as_user", "changed", "site", "visit"]

FILES = 300
ROUNDS = 9

# Milliseconds from the start of the navigation to the frame that shows the tree, and a comment box
# that a click on the first file's first line has opened.
USABLE = """
const frame = () => new Promise(requestAnimationFrame);
window.usable = (async () => {
  while (document.querySelectorAll(".diff-tree a").length < %d) await frame();
  const gutter = () => document.querySelector(".diff-file").querySelector("[data-line]");
  while (!gutter()) await frame();
  gutter().click();
  if (!document.activeElement.matches(".diff-comment textarea")) throw new Error("No comment box");
  await frame();
  await frame();
  return performance.now();
})();
"""
LAST_FILE = """async () => {
  const began = performance.now();
  const file = [...document.querySelectorAll(".diff-file")].at(-1);
  document.querySelector(`.diff-tree a[href="#${file.id}"]`).click();
  while (!file.querySelector("[data-line]")) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""


def modules():
    """Of Python's standard library."""
    library = Path(sysconfig.get_path("stdlib"))
    named = ((str(path.relative_to(library)), path) for path in sorted(library.rglob("*.py")))
    others = ("test", "site-packages", "encodings", "idlelib", "lib2to3")
    own = [(n, p) for n, p in named if p.stat().st_size > 4000 and not any(o in n for o in others)]
    return {name: path.read_bytes() for name, path in own[:FILES]}


def edited(content):
    lines = enumerate(content.splitlines(), 1)
    return b"".join(line + (b"\n" if number % 25 else b"  # Checked.\n") for number, line in lines)


def test_review(changed, visit, page, owner, report):
    before = modules()
    assert len(before) == FILES
    run = changed(before, {name: edited(content) for name, content in before.items()})
    page.set_viewport_size({"width": 1280, "height": 800})
    page.add_init_script(USABLE % FILES)
    devtools = page.context.new_cdp_session(page)
    opened, jumped = [], []
    for _ in range(1 + ROUNDS):
        devtools.send("Network.clearBrowserCache")
        opened.append(visit(owner, run).evaluate("usable") / 1000)
        page.wait_for_selector("#connection[data-state=live]", state="attached")
        page.wait_for_timeout(1000)
        jumped.append(page.evaluate(LAST_FILE) / 1000)
    first, *later = opened
    size = " ".join(page.locator(".diff-total").inner_text().split())
    detail = f"{size}; {min(later):.2f} to {max(later):.2f} s; a new server's first {first:.2f} s"
    report("A review can be used", median(later), " s", target=1, detail=detail)
    report("Its last file, chosen in the tree", median(jumped), " s")
