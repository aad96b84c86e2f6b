// Line comments. Each is a textarea of the review form, named for its line.

import { forget, keptFor, keyOf } from "../unsent.js";
import { isInSight, onClick, onPageChange, showAs, shownView, toggleOf } from "./files.js";
import { markTree } from "./tree.js";

const LONGEST_QUOTE = 200;

const comments = () => [...document.querySelectorAll(".diff-comment textarea")];
const fileOf = (element) => element.closest(".diff-file");
const guttersOf = (element) => [...element.querySelectorAll("[data-line]")];
const nameOf = (gutter) => `comment:${gutter.dataset.line}:${fileOf(gutter).dataset.path}`;
const commentNamed = (name) => comments().find((box) => box.name === name)?.closest(".diff-comment");

/** A line that was removed since an earlier review has no number in the whole change. It borrows a new line's. */
const borrowsLine = (gutter) => gutter.matches('.removed > [data-line^="new:"]');

function countComments() {
  const count = comments().filter((box) => box.value.trim()).length;
  const output = document.getElementById("comment-count");
  if (output) output.value = count ? `With ${count} line comment${count > 1 ? "s" : ""}` : "";
}

/** As much of a comment's place as the shown comparison has. */
function placeNamed(name) {
  const [, line, path] = name.match(/^comment:(\w+:\d+):(.*)$/s);
  const file = shownView()?.querySelector(`.diff-file[data-path="${CSS.escape(path)}"]`);
  return { file, gutter: [...(file?.querySelectorAll(`[data-line="${line}"]`) ?? [])].find((each) => !borrowsLine(each)) };
}

function newComment(name, about) {
  const comment = document.getElementById("comment-template").content.firstElementChild.cloneNode(true);
  comment.querySelector(".field-label").textContent = about;
  Object.assign(comment.querySelector("textarea"), { name }).dataset.about = about;
  return comment;
}

function placeComment(comment, gutter) {
  comment.querySelector(".field-label").textContent = gutter.ariaLabel;
  toggleOf(fileOf(gutter)).ariaExpanded = true;
  showAs(fileOf(gutter), "source");
  gutter.parentElement.append(comment);
}

function quoteLine(box, gutter) {
  const quote = `About the removed line “${gutter.nextElementSibling.textContent.trim().slice(0, LONGEST_QUOTE)}”: `;
  if (box.value.includes(quote)) return;
  if (!box.value) box.dataset.quote = quote;
  box.value = `${box.value}\n\n${quote}`.trimStart();
}

function openComment(gutter) {
  const about = `${gutter.ariaLabel} of ${fileOf(gutter).dataset.path}`;
  const comment = commentNamed(nameOf(gutter)) ?? newComment(nameOf(gutter), about);
  const box = comment.querySelector("textarea");
  placeComment(comment, gutter);
  if (borrowsLine(gutter)) quoteLine(box, gutter);
  box.focus();
}

/** On the line that has the focus, or else on the first change in sight. */
export function commentIn(file) {
  const passages = [...file.querySelectorAll("[data-source-line]")];
  const below = file.firstElementChild.getBoundingClientRect().bottom;
  const passage = passages.find((button) => isInSight(button.parentElement, below));
  if (passage) return commentOnPassage(passage);
  const gutters = guttersOf(file);
  const inSight = gutters.filter((gutter) => isInSight(gutter, below));
  const changed = (among) => among.find((gutter) => gutter.matches(".added > *")) ?? among.find((gutter) => gutter.matches(".removed > *"));
  const gutter = inSight.find((each) => each === document.activeElement) ?? changed(inSight) ?? inSight[0] ?? changed(gutters);
  if (gutter) openComment(gutter);
}

/** The first changed line from the passage's start on. One that is not loaded yet is left to the reader. */
function commentOnPassage(button) {
  const file = fileOf(button);
  const gutters = guttersOf(file);
  const numberOf = (gutter) => Number(gutter.lastElementChild.textContent);
  const before = gutters.findLastIndex((gutter) => numberOf(gutter) && numberOf(gutter) < button.dataset.sourceLine);
  const first = gutters.slice(before + 1).find((gutter) => gutter.closest(".diff-change"));
  showAs(file, "source");
  if (!first) return file.querySelector(".diff-pending")?.scrollIntoView({ block: "center" });
  const isRemoved = button.previousElementSibling.matches(":has(> .removed)");
  const added = guttersOf(first.closest(".diff-change")).find((gutter) => numberOf(gutter) >= button.dataset.sourceLine);
  openComment(isRemoved ? first : added ?? first);
}

// A kept comment follows its line into the comparison that is shown. Until that line is loaded it waits at the top of its file, or of the diff.
function restoreComments() {
  const form = document.getElementById("review");
  for (const { name, about } of form ? keptFor(form) : []) {
    if (!name.startsWith("comment:")) continue;
    const shown = commentNamed(name);
    if (shown?.matches(".diff-view:not([hidden]) .diff-line > *") || shown?.contains(document.activeElement)) continue;
    const { file, gutter } = placeNamed(name);
    if (gutter) placeComment(shown ?? newComment(name, about), gutter);
    else if (!shown) (file?.querySelector(".diff-body") ?? shownView() ?? form).prepend(newComment(name, about));
  }
}

function removeComment(comment) {
  const gutter = comment.closest(".diff-line")?.querySelector("[data-line]");
  if (gutter) focusLine(gutter, { preventScroll: true });
  forget(keyOf(comment.querySelector("textarea")));
  comment.remove();
  countComments();
}

// Someone's question has become a thread. Only its line is fetched again, so nothing else moves.
async function showThreads(name) {
  const line = placeNamed(name).gutter?.parentElement;
  if (!line) return;
  const at = Number(line.dataset.at);
  const target = line.querySelector(".diff-threads") ?? line.appendChild(document.createElement("div"));
  const url = `${line.closest(".diff").dataset.url}&start=${at}&stop=${at + 1}`;
  await htmx.ajax("GET", url, { source: line, target, select: ".diff-threads", swap: "outerHTML" });
  const file = fileOf(line);
  file.dataset.threads = line.querySelector(".diff-threads")?.dataset.inFile ?? file.dataset.threads ?? 0;
  markTree([file]);
}

// A file is one stop for Tab. The arrow keys move between its lines.
function focusLine(gutter, options) {
  gutter.closest(".diff").querySelector('[data-line][tabindex="0"]')?.setAttribute("tabindex", -1);
  gutter.tabIndex = 0;
  gutter.focus(options);
}

onPageChange(() => {
  for (const diff of document.querySelectorAll(".diff")) {
    if (!diff.querySelector('[data-line][tabindex="0"]')) diff.querySelector("[data-line]")?.setAttribute("tabindex", 0);
  }
});

onClick("[data-line]", openComment);
onClick("[data-source-line]", commentOnPassage);
onClick("[data-remove-comment]", (button) => removeComment(button.closest(".diff-comment")));

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (key === "Escape" && target.matches(".diff-comment textarea")) {
    if (!target.value.trim() || target.value === target.dataset.quote) removeComment(target.closest(".diff-comment"));
    else target.closest(".diff-line")?.querySelector("[data-line]").focus();
  } else if (target.matches("[data-line]")) {
    const lines = guttersOf(target.closest(".diff"));
    const at = lines.indexOf(target);
    const next = lines[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: lines.length - 1 }[key]];
    if (!next) return;
    event.preventDefault();
    focusLine(next);
  }
});

document.addEventListener("diff:sent", ({ target }) => removeComment(target.closest(".diff-comment")));
document.addEventListener("diff:thread", ({ detail }) => showThreads(detail));

document.addEventListener("input", countComments);
document.addEventListener("unsent:restoring", restoreComments);
