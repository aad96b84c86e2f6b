// Each field of the inspector is posted by itself, as it changes.

import { forget, keep, keyOf, recall, restore } from "../unsent.js";
import { on, send } from "./gestures.js";
import { afterTyping, failed, flush, report } from "./typing.js";

const FIELD = "form[data-part] :is(input, select, textarea)";
const TEXT = "textarea, input[data-keep]";
/** For each control: `base`, the saved text that was typed over, and `turn`, which is null until the text is queued. */
const unsent = new Map();

function post(control) {
  const edit = unsent.get(control);
  if (!edit) return;
  const turn = (edit.turn = Symbol());
  // The form is read when its turn comes, since a rename ahead of it may have changed its node.
  const gesture = () => {
    if (edit.turn !== turn) return null;
    if (!control.isConnected || control.defaultValue !== edit.base) return giveWay(control);
    const { form, name } = control;
    edit.sent = turn;
    return { do: "set_field", ...form.dataset, field: name, value: new FormData(form).getAll(name) };
  };
  send(gesture, (status) => {
    // The page has now caught up with the other tab, so the next try sees whether that changed this field.
    if (status === 409 && control.matches(TEXT)) return post(control);
    if (![200, 409, 422].includes(status)) return failed(control, status, () => post(control));
    const entry = recall(edit.key);
    edit.base = control.defaultValue;
    if (edit.turn === turn) {
      forget(edit.key);
      settle(control);
    } else if (entry) keep(edit.key, { ...entry, base: edit.base });
  });
}

function settle(control) {
  unsent.delete(control);
  report(control, null);
}

// Another tab has changed this very field, or the field has gone. What was typed is then offered again.
function giveWay(control) {
  settle(control);
  control.blur();
  control.value = control.defaultValue;
  restore();
  return null;
}

on("input", FIELD, (control, { isTrusted }) => {
  const key = keyOf(control);
  const edit = unsent.get(control) ?? { base: control.defaultValue, key };
  if (edit.key !== key) forget(edit.key); // Its node has been renamed since the last keystroke.
  unsent.set(control, Object.assign(edit, { key, turn: null }));
  report(control, "typing");
  if (!isTrusted && control !== document.activeElement) post(control); // Restored, so no blur will follow.
  else if (control.matches("[data-live]")) afterTyping(() => post(control));
});
on("change", FIELD, commitField);
on("focusout", FIELD, commitField);
on("submit", "form[data-part]", (_, event) => event.preventDefault());

// The field keeps the focus, and so its caret and any space that ends it.
on("mousedown", ".editor-references :is(summary, button)", (_, event) => event.preventDefault());
on("click", "[data-reference]", ({ dataset }) => {
  const control = document.getElementById(dataset.into);
  if (control !== document.activeElement && !control.selectionEnd) control.selectionStart = control.value.length;
  control.focus();
  control.setRangeText(`{{ ${dataset.reference} }}`, control.selectionStart, control.selectionEnd, "end");
  control.dispatchEvent(new Event("input", { bubbles: true }));
});

/** Send whatever has been typed into a field and not sent yet. */
export function commitField(control = document.activeElement) {
  flush();
  if (unsent.get(control)?.turn === null) post(control);
}

// A group that a person has opened stays open.
Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name, element, change) =>
  !(name === "open" && change === "remove" && element.matches(".editor-options"));

// An answer must not take back what has been typed since, or trim the space before the next word.
Idiomorph.defaults.callbacks.beforeNodeMorphed = (element, fresh) => {
  const edit = unsent.get(element);
  const isWaiting = edit && (element.matches(TEXT) || edit.sent !== edit.turn);
  const isTypedIn = element === document.activeElement && element.matches("[data-live]") && element.defaultValue === fresh.defaultValue;
  if (!(isWaiting || isTypedIn) || element.id !== fresh.id) return true;
  element.ariaInvalid = fresh.ariaInvalid;
  if (element.matches(TEXT)) element.defaultValue = fresh.defaultValue;
  return false;
};
