// Searching the palette. Enter adds the best match.

import { on } from "./gestures.js";

const itemsOf = (search) => [...search.parentElement.querySelectorAll(".palette-item")];

on("input", ".palette-search", (search) => {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
  const items = itemsOf(search);
  for (const item of items) item.hidden = !matches(`${item.textContent} ${item.dataset.role ?? item.dataset.preset}`);
  const shown = items.filter((item) => !item.hidden);
  const best = shown.find((item) => matches(item.querySelector("strong").textContent)) ?? shown[0];
  for (const item of items) item.classList.toggle("is-best", words.length > 0 && item === best);
});

on("keydown", ".palette-search", (search, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  const wanted = search.value.trim() ? ".is-best" : "[data-preset=prompt]";
  itemsOf(search).find((item) => item.matches(wanted))?.click();
});

document.addEventListener("editor:updated", ({ detail: gesture }) => {
  if (gesture.do !== "add_step") return;
  const search = document.querySelector(".editor-palette .palette-search");
  search.value = "";
  search.dispatchEvent(new Event("input", { bubbles: true }));
});
