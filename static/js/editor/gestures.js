// Posts gestures one at a time, so that each carries the revision that the last one left.

import { restore } from "../unsent.js";
import { flush } from "./typing.js";

const editor = document.getElementById("editor");
const dialog = document.getElementById("editor-dialog");
const VIEWPOINT = ["node", "edge", "tab", "layout", "verdicts", "run"];
const TYPED = ["retype", "set_field"];

let queue = Promise.resolve();
let waiting = 0;

// The page comes inert, since a gesture made before the scripts had loaded would be lost.
editor.inert = false;
editor.ariaBusy = "false";

/** What the server last said: the revision, the selection, the text and so on. */
export const state = () => document.getElementById("editor-state").dataset;

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

/**
 * `gesture` is its values, or a function that gives them when its turn comes, or null to drop it.
 * `then` is given the answer's status, which is 0 if there was none, before the next gesture's turn.
 */
export function send(gesture, then) {
  flush();
  editor.ariaBusy = String(++waiting > 0);
  const turn = queue.then(async () => {
    const values = typeof gesture === "function" ? gesture() : gesture;
    if (!values) return;
    const status = await post(values);
    then?.(status);
    restore();
  });
  queue = turn.catch(reportError).then(() => (editor.ariaBusy = String(--waiting > 0)));
  return turn;
}

async function post(gesture) {
  const viewpoint = Object.fromEntries([...VIEWPOINT, "columns", "revision"].map((key) => [key, state()[key]]));
  const wasInDialog = dialog.open && dialog.contains(document.activeElement) && gesture.do !== "look";
  let status = 0;
  const note = ({ detail }) => (status = detail.xhr.getResponseHeader("HX-Refresh") ? 401 : detail.xhr.status);
  editor.addEventListener("htmx:afterRequest", note, { once: true });
  // app.js reports a request that fails. For typed text the status does, for as long as it is true.
  const silence = (event) => TYPED.includes(gesture.do) && event.stopPropagation();
  editor.addEventListener("htmx:sendError", silence);
  await htmx.ajax("POST", editor.dataset.url, { source: editor, swap: "none", values: { ...viewpoint, ...gesture } }).catch(() => {});
  editor.removeEventListener("htmx:sendError", silence);
  if (![200, 409, 422].includes(status)) return status;

  const query = new URLSearchParams(VIEWPOINT.map((key) => [key, state()[key]]).filter(([, value]) => value));
  history.replaceState(null, "", `?${query}`);
  if (state().dialog) {
    if (!dialog.open) dialog.showModal();
    dialog.querySelector("[autofocus]")?.focus();
  } else if (wasInDialog) dialog.close();
  document.dispatchEvent(new CustomEvent("editor:updated", { detail: gesture }));
  return status;
}
