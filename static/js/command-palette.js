// Ctrl-K or Cmd-K. Focus stays in the box, which names the chosen option, as a combobox does.

const PAUSE = 80;
const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);

const dialog = document.getElementById("command-palette");
const input = dialog.querySelector("input");
const list = dialog.querySelector("[role=listbox]");
const status = dialog.querySelector("[role=status]");

const options = () => [...list.querySelectorAll("[role=option]")];
const chosen = () => list.querySelector("[aria-selected=true]");

let timer;
let request;
// Whether the list is older than the typing, and whether Enter was pressed meanwhile.
let isStale = false;
let opensFirst = false;

function choose(option) {
  chosen()?.removeAttribute("aria-selected");
  option?.setAttribute("aria-selected", "true");
  if (option) input.setAttribute("aria-activedescendant", option.id);
  else input.removeAttribute("aria-activedescendant");
}

function show(html, whenEmpty) {
  list.innerHTML = html;
  list.scrollTop = 0;
  const { length, 0: first } = options();
  list.hidden = !length;
  input.ariaExpanded = String(length > 0);
  status.textContent = length ? `${length} result${length === 1 ? "" : "s"}` : whenEmpty;
  status.classList.toggle("visually-hidden", length > 0 || !whenEmpty);
  choose(first);
}

async function fetchResults(signal) {
  const query = new URLSearchParams({ q: input.value, project: dialog.dataset.project });
  try {
    const response = await fetch(`${dialog.dataset.url}?${query}`, { signal, redirect: "manual" });
    if (response.ok) return [await response.text(), "Nothing matches. Try other words."];
    const isSignedOut = response.type === "opaqueredirect";
    return ["", isSignedOut ? "You are signed out. Reload the page." : `The server answered with error ${response.status}.`];
  } catch {
    return ["", "The server cannot be reached. Check that it is running, then try again."];
  }
}

function stop() {
  clearTimeout(timer);
  request?.abort();
  opensFirst = false;
}

function search(pause) {
  stop();
  isStale = true;
  const { signal } = (request = new AbortController());
  timer = setTimeout(async () => {
    const answer = await fetchResults(signal);
    if (signal.aborted || !dialog.open) return;
    show(...answer);
    isStale = false;
    if (opensFirst) chosen()?.click();
  }, pause);
}

function open() {
  input.value = "";
  show("", "");
  dialog.showModal();
  search(0);
}

input.addEventListener("input", () => search(PAUSE));

input.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    const all = options();
    choose(all.at((all.indexOf(chosen()) + step) % all.length));
    chosen()?.scrollIntoView({ block: "nearest" });
  } else if (event.key !== "Enter") {
    return;
  } else if (isStale) {
    opensFirst = true;
  } else {
    chosen()?.click();
  }
  event.preventDefault();
});

// What is typed here is no shortcut of the page behind.
dialog.addEventListener("keydown", (event) => event.stopPropagation());

list.addEventListener("pointermove", ({ target }) => choose(target.closest("[role=option]") ?? chosen()));

// A click on the dialog itself is one on its backdrop.
dialog.addEventListener("click", ({ target }) => {
  if (target === dialog || target.closest("[role=option]")) dialog.close();
});

for (const button of document.querySelectorAll("[data-open-palette]")) button.addEventListener("click", open);

// On a Mac, Ctrl-K deletes the rest of a line. The capture phase comes before an editor's own keys.
document.addEventListener("keydown", (event) => {
  const isHeld = IS_APPLE ? event.metaKey : event.ctrlKey || event.metaKey;
  if (!isHeld || event.altKey || event.shiftKey || event.key?.toLowerCase() !== "k") return;
  event.preventDefault();
  event.stopPropagation();
  if (dialog.open) dialog.close();
  else open();
}, true);

if (IS_APPLE) document.getElementById("palette-keys").textContent = "⌘K";
