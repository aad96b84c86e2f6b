// Posts gestures one at a time, so that each carries the revision that the last one left.

const editor = document.getElementById("editor");
const dialog = document.getElementById("editor-dialog");
const VIEWPOINT = ["node", "edge", "tab", "layout", "verdicts"];
const TYPING_PAUSE = 500;

let queue = Promise.resolve();
let waiting = 0;
let typing = null;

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
 * Resolves to the answer's status, which is 0 if there was none.
 */
export function send(gesture) {
  flush();
  editor.ariaBusy = String(++waiting > 0);
  const turn = queue.then(() => post(typeof gesture === "function" ? gesture() : gesture));
  queue = turn.catch(reportError).then(() => (editor.ariaBusy = String(--waiting > 0)));
  return turn;
}

/** Call `commit` after a pause in typing, or before any other gesture. */
export function afterTyping(commit) {
  clearTimeout(typing?.timer);
  typing = { commit, timer: setTimeout(flush, TYPING_PAUSE) };
}

export function flush() {
  const pending = typing;
  typing = null;
  clearTimeout(pending?.timer);
  pending?.commit();
}

async function post(gesture) {
  if (!gesture) return 0;
  const viewpoint = Object.fromEntries([...VIEWPOINT, "columns", "revision"].map((key) => [key, state()[key]]));
  const wasInDialog = dialog.open && dialog.contains(document.activeElement) && gesture.do !== "look";
  let status = 0;
  const note = ({ detail }) => (status = detail.xhr.status);
  editor.addEventListener("htmx:afterRequest", note, { once: true });
  // A request that fails is reported by app.js.
  await htmx.ajax("POST", editor.dataset.url, { source: editor, swap: "none", values: { ...viewpoint, ...gesture } }).catch(() => {});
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
