// Line comments. Each is a textarea of the review form, named for its line.

import { forget, keptFor, keyOf } from "./unsent.js";

const comments = () => [...document.querySelectorAll(".diff-comment textarea")];

function countComments() {
  const count = comments().filter((box) => box.value.trim()).length;
  const output = document.getElementById("comment-count");
  if (output) output.value = count ? `With ${count} line comment${count > 1 ? "s" : ""}` : "";
}

const nameOf = (gutter) => `comment:${gutter.dataset.line}:${gutter.closest(".diff").dataset.path}`;
const commentNamed = (name) => comments().find((box) => box.name === name)?.closest(".diff-comment");

function newComment(name, about) {
  const comment = document.getElementById("comment-template").content.firstElementChild.cloneNode(true);
  comment.querySelector(".field-label").textContent = about;
  Object.assign(comment.querySelector("textarea"), { name }).dataset.about = about;
  return comment;
}

function placeComment(comment, gutter) {
  comment.querySelector(".field-label").textContent = gutter.ariaLabel;
  gutter.parentElement.after(comment);
}

function openComment(gutter) {
  const about = `${gutter.ariaLabel} of ${gutter.closest(".diff").dataset.path}`;
  const comment = commentNamed(nameOf(gutter)) ?? newComment(nameOf(gutter), about);
  placeComment(comment, gutter);
  comment.querySelector("textarea").focus();
}

// A kept comment whose line is not loaded waits in the review form, and is sent with it.
function restoreComments() {
  const form = document.getElementById("review");
  for (const { name, about } of form ? keptFor(form) : []) {
    const shown = commentNamed(name);
    if (!name.startsWith("comment:") || shown?.closest(".diff") || shown?.contains(document.activeElement)) continue;
    const gutter = [...document.querySelectorAll("[data-line]")].find((each) => nameOf(each) === name && !each.closest("[hidden]"));
    if (gutter) {
      placeComment(shown ?? newComment(name, about), gutter);
      gutter.closest("details").open = true;
    } else if (!shown) form.prepend(newComment(name, about));
  }
}

function removeComment(comment) {
  const gutter = comment.previousElementSibling?.querySelector("[data-line]");
  if (gutter) focusLine(gutter);
  forget(keyOf(comment.querySelector("textarea")));
  comment.remove();
  countComments();
}

// A file is one stop for Tab. The arrow keys move between its lines.
function focusLine(gutter) {
  gutter.closest(".diff").querySelector('[data-line][tabindex="0"]').tabIndex = -1;
  gutter.tabIndex = 0;
  gutter.focus();
}

function showView(chosen) {
  for (const tab of chosen.parentElement.children) {
    tab.ariaCurrent = tab === chosen ? "true" : null;
    document.getElementById(tab.dataset.view).hidden = tab !== chosen;
  }
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-line]")) openComment(target.closest("[data-line]"));
  else if (target.closest("[data-remove-comment]")) removeComment(target.closest(".diff-comment"));
  else if (target.closest("[data-view]")) showView(target.closest("[data-view]"));
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (key === "Escape" && target.matches(".diff-comment textarea") && !target.value.trim()) {
    removeComment(target.closest(".diff-comment"));
  } else if (target.matches("[data-line]")) {
    const lines = [...target.closest(".diff").querySelectorAll("[data-line]")];
    const at = lines.indexOf(target);
    const next = lines[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: lines.length - 1 }[key]];
    if (!next) return;
    event.preventDefault();
    focusLine(next);
  }
});

document.addEventListener("input", countComments);
document.addEventListener("unsent:restoring", restoreComments);
