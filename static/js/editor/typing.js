// Typed text on its way to the draft. Until it has arrived the status says so, and it is sent again.

const PAUSE = 500;
const LONGEST_RETRY = 10_000;
const TROUBLES = ["unreachable", "refused", "typing"]; // The first that applies is shown.

const unsaved = new Map();
const retries = new Map();
let paused = null;
let timer = null;
let failures = 0;

/** Say why the text of `source` is not in the draft, or with null that it is. */
export function report(source, trouble) {
  // More typing mends nothing by itself.
  if (trouble === "typing" && unsaved.has(source)) return;
  if (trouble) unsaved.set(source, trouble);
  else unsaved.delete(source);
  if (!unsaved.size) failures = 0;
  const shown = TROUBLES.find((each) => [...unsaved.values()].includes(each)) ?? "";
  for (const status of document.querySelectorAll("[data-trouble]")) status.hidden = status.dataset.trouble !== shown;
}

export const hasUnsavedText = () => unsaved.size > 0;

/** Report the status of an answer that did not take the text, and call `commit` again if that may help. */
export function failed(source, status, commit) {
  report(source, status ? "refused" : "unreachable");
  if (status && status !== 429 && status < 500) return;
  retries.set(source, commit);
  if (!timer) timer = setTimeout(flush, Math.min(1000 * 2 ** failures++, LONGEST_RETRY));
}

/** Call `commit` after a pause in typing, or before any other gesture. */
export function afterTyping(commit) {
  paused = commit;
  clearTimeout(timer);
  timer = setTimeout(flush, PAUSE);
}

export function flush() {
  const commits = new Set([...retries.values(), paused]);
  clearTimeout(timer);
  paused = timer = null;
  retries.clear();
  for (const commit of commits) commit?.();
}

addEventListener("online", flush);
