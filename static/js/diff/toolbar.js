// Which comparison is shown, and how. The layout and the tree's place are remembered by the browser.

import { restore } from "../unsent.js";
import { currentFile, holdPlace, isInSight, onClick, onPageChange } from "./files.js";

const root = document.documentElement;
const phone = matchMedia("(max-width: 800px)");
let isTreeOpenOnPhone = false;

function showChoices() {
  const layout = (root.dataset.diffLayout = localStorage.diffLayout ?? "unified");
  for (const button of document.querySelectorAll("[data-layout]")) button.ariaPressed = button.dataset.layout === layout;
  const isOpen = phone.matches ? isTreeOpenOnPhone : localStorage.diffTree !== "closed";
  root.dataset.diffTree = isOpen ? "open" : "closed";
  document.querySelector("[data-toggle-tree]")?.setAttribute("aria-expanded", isOpen);
}

export function showTree(isOpen) {
  if (phone.matches) isTreeOpenOnPhone = isOpen;
  else localStorage.diffTree = isOpen ? "open" : "closed";
  showChoices();
}

export const closeTreeOnPhone = () => phone.matches && showTree(false);

export function showView(id) {
  for (const button of document.querySelectorAll("[data-view]")) {
    button.ariaPressed = button.dataset.view === id;
    document.getElementById(button.dataset.view).hidden = button.dataset.view !== id;
  }
  restore();
  document.dispatchEvent(new Event("diff:view"));
}

onClick("[data-view]", (button) => showView(button.dataset.view));
onClick("[data-toggle-tree]", (button) => showTree(button.ariaExpanded !== "true"));
onClick("[data-layout]", (button) => {
  const file = currentFile();
  const restorePlace = holdPlace(file && isInSight(file) ? file : null);
  localStorage.diffLayout = button.dataset.layout;
  showChoices();
  restorePlace();
});

phone.addEventListener("change", showChoices);
onPageChange(showChoices);
