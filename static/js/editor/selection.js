// Selecting, moving focus, menus and keyboard shortcuts.

import { on, send, state } from "./gestures.js";
import { pan, reveal, viewport, ZOOMS } from "./viewport.js";

const CONTROLS = "input, select, textarea, button";
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN_STEP = 60;
const GESTURE_KEYS = { n: "choose_step", c: "choose_target", r: "choose_name", F2: "choose_name", s: "set_start", Delete: "delete", Backspace: "delete" };
const ZOOM_KEYS = { "+": "in", "=": "in", "-": "out", 0: "fit" };

const cards = () => [...viewport.querySelectorAll(".graph-card")];
const cardOf = (node) => cards().find((card) => card.dataset.node === node);

function select({ node = "", edge = "" }, more = {}) {
  return send(() => ({ do: "look", node, edge, tab: state().tab === "yaml" ? "yaml" : "inspector", ...more }));
}

/** `name` is "selection", "fields" or the id of an element. */
export function focus(name) {
  if (name === "selection") return (cardOf(state().node) ?? viewport).focus({ preventScroll: true });
  const element = name === "fields" ? document.querySelector("form[data-part]") : document.getElementById(name);
  element?.scrollIntoView({ block: "nearest" });
  (element?.querySelector(CONTROLS) ?? element)?.focus();
}

on("click", "#editor-viewport", (_, event) => {
  if (event.target.closest(".editor-card-tools")) return;
  const { node, port, edge } = event.target.closest(".graph-card, .editor-port, .editor-edge")?.dataset ?? {};
  if (!(node ?? port ?? edge) && !state().node && !state().edge) return;
  // A click with no pointer behind it is the Enter key.
  select({ node: node ?? port, edge }, event.detail ? {} : { tab: "inspector", then: "fields" });
});
on("dblclick", "#editor-viewport .graph-card", (card) => send({ do: "choose_name", node: card.dataset.node, edge: "" }));
on("focusin", "#editor-viewport .graph-card", (card) => card.matches(":focus-visible") && reveal(card));

// Cards are matched by position when the drawing is morphed, so focus must follow the node.
let hadFocus, focusedNode;
on("htmx:beforeSwap", "#editor", () => {
  hadFocus = document.activeElement !== document.body;
  focusedNode = document.activeElement.closest(".graph-card")?.dataset.node;
});
document.addEventListener("editor:updated", ({ detail: gesture }) => {
  if (state().dialog) return;
  const wanted = state().focus || gesture.then;
  if (wanted) focus(wanted);
  else if (focusedNode) (cardOf(focusedNode) ?? viewport).focus({ preventScroll: true });
  else if (hadFocus && document.activeElement === document.body) focus("selection");
  // The drawing is fitted to its new size in the next frame.
  if (wanted === "selection" || gesture.line) {
    requestAnimationFrame(() => requestAnimationFrame(() => cardOf(state().node) && reveal(cardOf(state().node))));
  }
});

function nearest(from, [across, down]) {
  const origin = from.getBoundingClientRect();
  const distance = (card) => {
    const { x, y } = card.getBoundingClientRect();
    const [along, aside] = across ? [(x - origin.x) * across, y - origin.y] : [(y - origin.y) * down, x - origin.x];
    // Left and right keep to the row, and at its end go on in reading order.
    return along > 1 && !(across && Math.abs(aside) > 1) ? along + Math.abs(aside) : Infinity;
  };
  const [best] = cards().filter((card) => distance(card) < Infinity).sort((a, b) => distance(a) - distance(b));
  return best ?? cards()[cards().indexOf(from) + across];
}

on("keydown", "#editor-viewport", (_, event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const card = event.target.closest(".graph-card");
  if (key in DIRECTIONS && event.shiftKey) pan(...DIRECTIONS[key].map((step) => -step * PAN_STEP));
  else if (key in DIRECTIONS) {
    const next = card ? nearest(card, DIRECTIONS[key]) : (cardOf(state().node) ?? cards()[0]);
    next?.focus({ preventScroll: true });
    if (next) select(next.dataset);
  } else if (key in GESTURE_KEYS) send({ do: GESTURE_KEYS[key], ...(card && { node: card.dataset.node, edge: "" }) });
  else if (key in ZOOM_KEYS) ZOOMS[ZOOM_KEYS[key]]();
  else if (key === "a") send({ do: "choose_step", node: "", edge: "" });
  else if (key === "?") document.getElementById("editor-shortcuts").showModal();
  else if (key === "Escape") select({}, { then: "selection" });
  else if (key === "Enter" && event.target === viewport) send({ do: "look", tab: "inspector", then: "fields" });
  else return;
  event.preventDefault();
});
on("keydown", ".editor-panel", (_, event) => event.key === "Escape" && focus("selection"));

// Arrow keys move through a menu, a list of choices or the tabs.
on("keydown", "[data-arrows], .editor-menu, .editor-palette, .editor [role=tablist]", (list, event) => {
  if (!(event.key in DIRECTIONS)) return;
  const [across, down] = DIRECTIONS[event.key];
  if (across && event.target.matches("input")) return;
  const buttons = [...list.querySelectorAll(".palette-search, button:not([hidden])")];
  buttons.at((buttons.indexOf(event.target) + across + down) % buttons.length).focus();
  event.preventDefault();
});

function placeMenu(menu, { x, y }) {
  menu.style.left = `${Math.max(8, Math.min(x, innerWidth - menu.offsetWidth - 8))}px`;
  menu.style.top = `${Math.max(8, Math.min(y, innerHeight - menu.offsetHeight - 8))}px`;
  menu.querySelector("button").focus();
}

on("click", ".editor-page [popovertarget]", (button, event) => {
  event.preventDefault();
  const { left, bottom } = button.getBoundingClientRect();
  if (button.popoverTargetElement.togglePopover()) placeMenu(button.popoverTargetElement, { x: left, y: bottom + 4 });
});
on("click", ".editor-menu :is([data-do], [data-clipboard])", (button) => button.closest(".editor-menu").hidePopover());
on("contextmenu", "#editor-viewport .graph-card", async (card, event) => {
  event.preventDefault();
  // Some systems send this while the button is down, and its release would close the menu.
  const released = event.buttons && new Promise((resolve) => addEventListener("pointerup", resolve, { once: true }));
  await Promise.all([select(card.dataset), released]);
  const menu = document.getElementById("editor-node-menu");
  menu.togglePopover(true);
  placeMenu(menu, event);
});
