// Each field of the inspector is posted by itself, as it changes.

import { afterTyping, flush, on, send } from "./gestures.js";

const FIELD = "form[data-part] :is(input, select, textarea)";
const unsent = new Map();

function post(control) {
  const { form, name } = control;
  const value = new FormData(form).getAll(name);
  const turn = Symbol();
  unsent.set(control, turn);
  // The form is read when its turn comes, since a rename ahead of it may have changed its node.
  send(() => ({ do: "set_field", ...form.dataset, field: name, value })).then((status) => {
    if (status && unsent.get(control) === turn) unsent.delete(control);
  });
}

on("input", FIELD, (control) => {
  unsent.set(control, null);
  if (control.matches("[data-live]")) afterTyping(() => post(control));
});
on("change", FIELD, commitField);
on("focusout", FIELD, commitField);
on("submit", "form[data-part]", (_, event) => event.preventDefault());

/** Send whatever has been typed into a field and not sent yet. */
export function commitField(control = document.activeElement) {
  flush();
  if (unsent.get(control) === null) post(control);
}

export const hasUnsentField = () => [...unsent.keys()].some((control) => control.isConnected);

// A group that a person has opened stays open.
Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name, element, change) =>
  !(name === "open" && change === "remove" && element.matches(".editor-options"));

// An answer must not take back what has been typed since, or trim the space before the next word.
Idiomorph.defaults.callbacks.beforeNodeMorphed = (element, fresh) => {
  const isTypedIn = element === document.activeElement && element.matches("[data-live]");
  if (!unsent.has(element) && !isTypedIn) return true;
  if (element.id !== fresh.id) return true;
  element.ariaInvalid = fresh.ariaInvalid;
  return false;
};
