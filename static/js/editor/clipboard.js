// Steps travel as YAML on the system's clipboard, so they reach any draft in any tab.

import { on, send, state } from "./gestures.js";

// One character more than the server takes, so that it can say why not.
const LONGEST = 262_145;

function write(text) {
  const put = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  // This way needs no permission, and plain HTTP has no other.
  addEventListener("copy", put);
  const isDone = document.execCommand("copy");
  removeEventListener("copy", put);
  return isDone || navigator.clipboard.writeText(text);
}

let copying = null;

function copy(more) {
  let text = "";
  copying = send({ do: "copy", ...more }, () => (text = state().copied))
    .then(() => text && write(text))
    .catch(() => void send({ do: "copy", by_hand: "true" }))
    .then(() => ((copying = null), text));
}

// A copy that is still on its way is newer than what the clipboard holds.
async function paste(text) {
  if (copying) text = (await copying) || text;
  send({ do: "paste", text: text.slice(0, LONGEST) });
}

on("keydown", "#editor-viewport", (_, event) => {
  if (!(event.ctrlKey || event.metaKey) || event.shiftKey || event.key.toLowerCase() !== "c") return;
  const card = event.target.closest(".graph-card");
  event.preventDefault();
  copy(card && { node: card.dataset.node, edge: "" });
});
// Some browsers send this to the body, wherever the focus is.
document.addEventListener("paste", (event) => {
  if (!document.activeElement.matches("body, #editor-viewport, #editor-viewport *")) return;
  event.preventDefault();
  paste(event.clipboardData.getData("text/plain"));
});

on("click", "[data-clipboard=copy]", () => copy());
on("click", "[data-clipboard=paste]", async () => {
  const text = await navigator.clipboard?.readText?.().catch(() => undefined);
  if (text === undefined) send({ do: "choose_paste" });
  else paste(text);
});
