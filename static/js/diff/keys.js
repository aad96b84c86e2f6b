// The keys of a review. They rest while someone types, a dialog or a menu is open, or the diff is on another tab.

import { commentIn } from "./comments.js";
import { beginsAbove, currentFile, goTo, isInSight, shownFiles } from "./files.js";
import { showTree } from "./toolbar.js";

const TYPING = "textarea, select, [contenteditable], input:not([type=checkbox], [type=radio])";

/** From above the diff, the next file is the first. */
function step(by) {
  const [files, current] = [shownFiles(), currentFile()];
  if (!current) return;
  const isReached = current.contains(document.activeElement) || current !== files[0] || beginsAbove(current);
  goTo(isReached ? files[files.indexOf(current) + by] ?? current : current);
}

function toggleViewed() {
  const file = currentFile();
  if (!file || !isInSight(file)) return;
  const box = file.querySelector(".diff-viewed input");
  box.click();
  const files = shownFiles();
  goTo((box.checked && files[files.indexOf(file) + 1]) || file);
}

function focusFilter() {
  showTree(true);
  document.getElementById("diff-filter").focus();
}

const ACTIONS = {
  j: () => step(1),
  n: () => step(1),
  k: () => step(-1),
  p: () => step(-1),
  v: toggleViewed,
  c: () => currentFile() && commentIn(currentFile()),
  a: () => document.getElementById("approve")?.focus(),
  t: focusFilter,
  "?": () => document.getElementById("diff-keys").showModal(),
};

document.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey, defaultPrevented, repeat } = event;
  if (!Object.hasOwn(ACTIONS, key) || ctrlKey || metaKey || altKey || defaultPrevented || target.closest(TYPING)) return;
  if (!document.getElementById("diff-browser")?.offsetParent || document.querySelector("dialog[open], :popover-open")) return;
  event.preventDefault();
  if (!(repeat && key === "v")) ACTIONS[key](); // A held key must not mark files that were never seen.
});
