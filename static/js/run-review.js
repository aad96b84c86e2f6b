// What a reviewer does while the review stays open: asking the author, and editing or dropping a file.

import { forget, keyOf } from "./unsent.js";

const review = () => document.getElementById("review");
const editor = () => document.getElementById("file-editor");

/** Resolves to whether the server took it. A refusal shows as a toast. */
function post(source, url, values) {
  return new Promise((resolve) => {
    source.addEventListener("htmx:afterRequest", ({ detail }) => resolve(detail.xhr.status === 204), { once: true });
    htmx.ajax("POST", url, { source, values: { tree_hash: review().elements.tree_hash.value, ...values } });
  });
}

async function ask(button) {
  const comment = button.closest(".diff-comment");
  const box = (comment ?? review()).querySelector("textarea");
  if (!(await post(button, review().dataset.askUrl, { text: box.value, about: comment ? box.name : "" }))) return;
  box.value = "";
  box.dispatchEvent(new Event("input", { bubbles: true }));
  if (comment) box.dispatchEvent(new Event("diff:sent", { bubbles: true }));
  else document.addEventListener("run:updated", showLatestComment, { once: true });
}

function showLatestComment() {
  document.querySelector(".run-bar [aria-controls=tab-changes]").click();
  const comments = document.getElementById("comments");
  if (comments) comments.open = true;
  comments?.querySelector("li:last-child[id]").scrollIntoView({ block: "nearest" });
}

async function edit(button, path) {
  editor().replaceChildren();
  await htmx.ajax("GET", review().dataset.editUrl, { source: button, target: editor(), values: { path } });
  if (editor().firstElementChild) editor().showModal();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-ask], [data-edit-file], [data-drop-file], [data-undo-edit], [data-show-file]");
  if (!button) return;
  event.preventDefault();
  const path = button.closest("[data-file]")?.dataset.file ?? button.dataset.showFile;
  if (button.matches("[data-show-file]")) document.dispatchEvent(new CustomEvent("diff:show", { detail: { path } }));
  else if (!review()) return;
  else if (button.matches("[data-ask]")) ask(button);
  else if (button.matches("[data-edit-file]")) edit(button, path);
  else post(button, review().dataset[button.matches("[data-drop-file]") ? "dropUrl" : "undoUrl"], { path });
});

// Not on the click: htmx forgets which button sent a form once that loses the focus.
document.addEventListener("htmx:beforeSend", ({ target }) => target === review() && document.getElementById("decline").close());

document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (detail.xhr.status === 204) target.closest("#file-editor")?.close();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("#file-editor [data-close]")) forget(keyOf(editor().querySelector("textarea")));
});

const lineComments = () => [...document.querySelectorAll("#comments [data-place]")];
const known = new Set(lineComments().map(({ dataset }) => dataset.comment));

// The diff is left alone while its tree stays the same, so it follows the conversation's card.
function markDiff() {
  const fresh = lineComments().filter(({ dataset }) => !known.has(dataset.comment));
  for (const { dataset } of fresh) known.add(dataset.comment);
  for (const detail of new Set(fresh.map(({ dataset }) => dataset.place))) document.dispatchEvent(new CustomEvent("diff:thread", { detail }));
  for (const shown of document.querySelectorAll("#changes [data-comment]")) {
    const latest = document.querySelector(`#comments [data-comment="${shown.dataset.comment}"]`);
    if (latest) Idiomorph.morph(shown, latest.cloneNode(true));
  }
  const edits = new Map([...document.querySelectorAll("#file-edits [data-file]")].map(({ dataset }) => [dataset.file, dataset.edit]));
  for (const actions of document.querySelectorAll(".file-actions")) actions.dataset.edit = edits.get(actions.dataset.file) ?? "";
}
markDiff();
document.addEventListener("run:updated", markDiff);
document.addEventListener("htmx:afterSettle", markDiff);
