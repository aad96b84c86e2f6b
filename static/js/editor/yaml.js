// The YAML tab. Its text is the draft's, and its Undo is the draft's too.

import { afterTyping, send, state } from "./gestures.js";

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

let isFollowing = false;
let unsent = false;

view.on("change", () => {
  if (isFollowing) return;
  unsent = true;
  afterTyping(async () => {
    const text = view.getValue();
    const status = await send({ do: "retype", text });
    if (status === 200 && view.getValue() === text) unsent = false;
  });
});

export const hasUnsentText = () => unsent;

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
  if (!unsent) follow(state().text.replace(/^\ufeff/, ""));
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
view.gotoLine(Number(state().line) || 1, 0, false);
