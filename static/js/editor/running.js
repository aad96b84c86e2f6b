// Follows the run that the canvas shows. Its socket fills the Run tab, and says when a card's state has changed.

import { follow } from "../run-live.js";
import { forget, keyOf } from "../unsent.js";
import { state } from "./gestures.js";

const RETRY = 250;
const editor = document.getElementById("editor");
const panel = document.getElementById("editor-run");
const status = document.getElementById("watched-status");

let watched = "";
let drawn;
let latest = 0;

function watch() {
  if (state().run === watched) return;
  watched = state().run;
  drawn = undefined;
  status.replaceChildren();
  panel.replaceChildren();
  if (!watched) return;
  panel.append(document.getElementById("editor-run-places").content.cloneNode(true));
  const connection = document.getElementById("connection");
  Object.assign(connection.dataset, { url: `${state().runUrl}live/editor/`, sequence: 0 });
  follow(connection);
}

// Only the canvas is fetched, so an open dialog, a notice and the inspector stay as they are.
async function redraw() {
  const turn = ++latest;
  const address = () => `${location.pathname}${location.search || "?"}&columns=${state().columns}&revision=${state().revision}`;
  const asked = address();
  const response = await fetch(asked, { headers: { "Canvas-Only": "true" }, redirect: "manual" }).catch(() => null);
  const html = response?.ok && (await response.text());
  if (turn !== latest) return;
  if (!response || response.status >= 500) return setTimeout(redraw, 10 * RETRY);
  // A gesture has drawn the canvas meanwhile, or is about to.
  if (editor.ariaBusy === "true" || asked !== address()) return setTimeout(redraw, RETRY);
  if (html) Idiomorph.morph(document.getElementById("editor-canvas"), html.trim());
}

document.addEventListener("run:updated", () => {
  if (status.dataset.drawn !== drawn) redraw();
  drawn = status.dataset.drawn;
});

document.addEventListener("editor:updated", ({ detail: gesture }) => {
  const form = document.querySelector(`form[data-starts-run][data-gesture="${gesture.do}"]`);
  if (form && state().run !== watched) for (const box of form.querySelectorAll("textarea")) forget(keyOf(box));
  if (state().dialog === "run") document.querySelector("form[data-starts-run] .field :is(input, select, textarea)")?.focus();
  watch();
});
watch();
