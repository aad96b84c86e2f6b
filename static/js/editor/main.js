// The workflow editor. The server edits, checks and lays out the draft; this posts gestures to it.

import "./clipboard.js";
import "./dragging.js";
import "./palette.js";
import "./selection.js";
import "./yaml.js";
import { on, send } from "./gestures.js";
import { commitField } from "./inspector.js";
import { hasUnsavedText } from "./typing.js";

let isAnswering = false;

// A dialog stays open until the server replies, and a second click must not start a second run or add a second step.
function sendFrom(element, gesture) {
  if (!element.closest("dialog")) return void send(gesture);
  if (isAnswering) return;
  isAnswering = true;
  send(gesture).finally(() => (isAnswering = false));
}

// A button's data attributes are its gesture.
on("click", "[data-do]", (button) => sendFrom(button, { ...button.dataset }));
on("submit", "form[data-gesture]", (form, event) => {
  event.preventDefault();
  sendFrom(form, { do: form.dataset.gesture, ...valuesOf(form, event.submitter) });
});
// A picker decides which other fields its form has.
on("change", "form[data-redraw] select", async ({ form, id }) => {
  await send({ do: form.dataset.redraw, ...valuesOf(form) });
  document.getElementById(id)?.focus();
});

function valuesOf(form, button) {
  const data = new FormData(form, button);
  return Object.fromEntries([...data.keys()].map((name) => [name, data.getAll(name)]));
}

document.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.altKey || document.querySelector("dialog[open]")) return;
  const gesture = { s: "review_save", y: "redo", z: event.shiftKey ? "redo" : "undo" }[event.key.toLowerCase()];
  // A text field of the inspector keeps the browser's own Undo.
  const isInField = event.target.matches(".editor-panel :is(input[type=text], textarea)");
  if (!gesture || (isInField && gesture !== "review_save")) return;
  event.preventDefault();
  commitField();
  send({ do: gesture });
});

addEventListener("beforeunload", (event) => {
  commitField();
  if (hasUnsavedText()) event.preventDefault();
});
