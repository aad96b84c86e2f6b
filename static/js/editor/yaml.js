// The YAML tab. Its text is the draft's, and its Undo is the draft's too.

import { forget, keep, recall } from "../unsent.js";
import { on, send, state } from "./gestures.js";
import { afterTyping, failed, report } from "./typing.js";

ace.config.set("useStrictCSP", true);
const view = ace.edit("editor-ace", {
  useWorker: false, // Before the mode, which would start one.
  mode: "ace/mode/yaml",
  newLineMode: "unix",
  tabSize: 2,
  wrap: true,
  showPrintMargin: false,
  showFoldWidgets: false,
  displayIndentGuides: false,
  // Escape leaves the text, so that Tab can indent without trapping the keyboard.
  enableKeyboardAccessibility: true,
  textInputAriaLabel: "Workflow YAML",
});
view.renderer.setScrollMargin(8, 8);
view.commands.removeCommands(["undo", "redo", "showSettingsMenu", "openCommandPalette", "gotoline", "goToNextError", "goToPreviousError"]);
new ResizeObserver(() => view.resize()).observe(view.container);

const KEY = `${location.pathname} yaml`;
const conflict = () => document.getElementById("editor-conflict");
let isFollowing = false;
/** While the text is not the draft's: the token of the draft that it was typed over. */
let base = null;

view.on("change", () => {
  if (isFollowing) return;
  base ??= state().loaded;
  keep(KEY, { text: view.getValue(), base });
  report(view, "typing");
  afterTyping(post);
});

function post(isMerged = false) {
  let text;
  const gesture = () => base && { do: "retype", text: (text = view.getValue()), _loaded: base, merge: isMerged ? "on" : "" };
  send(gesture, (status) => {
    if (status !== 200) return failed(view, status, post);
    if (view.getValue() === text) return followDraft();
    if (!isMerged) keep(KEY, { text: view.getValue(), base: (base = state().loaded) });
  });
}

function followDraft() {
  base = null;
  forget(KEY);
  report(view, null);
  conflict().hidden = true;
  update();
}

on("click", "[data-resolve]", ({ dataset: { resolve } }) => {
  if (resolve === "theirs") return followDraft();
  if (resolve === "mine") base = conflict().dataset.loaded;
  post(resolve === "both");
});

/** Replace only what differs, which keeps the cursor and the scroll position. */
function follow(text) {
  const old = view.getValue();
  if (text === old) return;
  const most = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === text[start]) start++;
  while (end < most - start && old.at(-1 - end) === text.at(-1 - end)) end++;
  const [from, to] = [start, old.length - end].map((index) => view.session.doc.indexToPosition(index));
  isFollowing = true;
  view.session.replace(ace.Range.fromPoints(from, to), text.slice(start, text.length - end));
  isFollowing = false;
}

function update(gesture = {}) {
  if (!base) follow(state().text.replace(/^\ufeff/, ""));
  view.session.setAnnotations(JSON.parse(state().problems).map(({ line, severity, message, remedy }) => (
    { row: Math.min(line, view.session.getLength()) - 1, type: severity, text: `${message} ${remedy}` }
  )));
  const isPointing = gesture.do === "look" && ("node" in gesture || "tab" in gesture);
  const line = gesture.line ?? (isPointing && state().line);
  if (state().tab !== "yaml" || !line) return;
  view.resize(true);
  view.gotoLine(Number(line), 0, false);
  if (gesture.line) view.focus();
}

document.addEventListener("editor:updated", ({ detail }) => update(detail));
update();
const kept = recall(KEY);
if (kept) {
  follow(kept.text);
  base = kept.base;
  report(view, "typing");
  post();
}
view.gotoLine(Number(state().line) || 1, 0, false);
