// Files, and further pieces of a long one, are fetched shortly before they come into view.

import { currentFile, holdPlace, isInSight, onPageChange } from "./files.js";

const PAUSE = 40; // What a fast scroll only passes is not fetched.

const asked = new WeakMap();
const timers = new WeakMap();

export function load(pending) {
  const url = pending.getAttribute("hx-get");
  if (asked.get(pending) === url) return;
  asked.set(pending, url);
  htmx.trigger(pending, "diff:near");
}

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    clearTimeout(timers.get(target));
    if (isIntersecting) timers.set(target, setTimeout(load, PAUSE, target));
  }
}, { rootMargin: "50% 0px 150%" });

onPageChange(() => document.querySelectorAll(".diff-pending").forEach((pending) => observer.observe(pending)));

// The file that is being read stays where it is when one above it arrives.
let restorePlace = null;

document.addEventListener("htmx:beforeSwap", ({ target }) => {
  if (!target.matches(".diff-pending")) return;
  observer.unobserve(target);
  const file = currentFile();
  restorePlace = file && isInSight(file) ? holdPlace(file) : null;
});

document.addEventListener("htmx:afterSwap", () => {
  restorePlace?.();
  restorePlace = null;
});
