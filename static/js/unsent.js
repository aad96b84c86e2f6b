// Typing that has not been saved yet. It is kept in the tab's session storage, under the person and
// the thing that it is for. See docs/design-system.md.

const KEPT = "textarea[name]:not([data-secret]), input[data-keep]";
const SENDING = "[method=post], [hx-post], [data-subject]";
const SET_ASIDE = " (set aside)";
const { user } = document.body.dataset;
const prefix = `unsent ${user} `;

const storedKeys = () => Object.keys(sessionStorage).filter((key) => key.startsWith("unsent "));

/** An entry is `{ text, base }` at least, where `base` stands for the saved text that was typed over. */
export const recall = (key) => JSON.parse(sessionStorage.getItem(prefix + key));
export const forget = (key) => sessionStorage.removeItem(prefix + key);

export function keep(key, entry) {
  try {
    sessionStorage.setItem(prefix + key, JSON.stringify(entry));
  } catch {
    forget(key); // The storage is full, and an earlier version must not come back as if it were this one.
  }
}

function entries() {
  const keys = storedKeys().filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  return keys.map((key) => [key, recall(key)]);
}

function addressOf(form) {
  const target = form.getAttribute("hx-post") ?? form.getAttribute("action") ?? location.pathname;
  return `${target} ${form.dataset.subject ?? ""} `;
}

export const keyOf = (box) => addressOf(box.form) + box.name;
const isKept = (box) => box.matches(KEPT) && box.matches(":enabled") && box.form?.matches(SENDING);
const keptBoxes = () => [...document.querySelectorAll(KEPT)].filter(isKept);

/** The entries of a form, for a script that makes its boxes. */
export const keptFor = (form) => entries().filter(([key]) => key.startsWith(addressOf(form))).map(([, entry]) => entry);

document.addEventListener("input", ({ target: box }) => {
  if (!isKept(box)) return;
  box.autocomplete = "off"; // The browser's own restoring would cover newer text.
  const key = keyOf(box);
  const base = recall(key)?.base ?? box.defaultValue;
  const about = box.dataset.about ?? box.labels[0]?.textContent.trim();
  if (box.value === base) forget(key);
  else keep(key, { text: box.value, base, name: box.name, about, page: location.pathname });
}, true);

// Showing what is kept.

function enter(box, text) {
  box.value = text;
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

function addNote(box, kind, text, choices) {
  const note = document.getElementById(`unsent-${kind}`).content.firstElementChild.cloneNode(true);
  note.querySelector("pre")?.append(text);
  note.addEventListener("click", ({ target }) => {
    if (!choices[target.value]) return;
    note.remove();
    choices[target.value]();
    box.focus();
  });
  box.after(note);
  for (let part = box; (part = part.parentElement.closest("details")); ) part.open = true;
}

const notesOf = (box, kind = "") => box.parentElement.querySelectorAll(`[data-unsent${kind && `=${kind}`}]`);

function restoreBox(box) {
  const key = keyOf(box);
  const entry = recall(key);
  if (entry && entry.text !== box.value && !entry.isSent) {
    if (entry.base === box.defaultValue) {
      enter(box, entry.text);
      const discard = () => enter(box, box.defaultValue);
      if (!box.matches("[data-quiet]") && !notesOf(box, "restored").length) addNote(box, "restored", "", { discard });
    } else {
      keep(key + SET_ASIDE, entry);
      forget(key);
      notesOf(box).forEach((note) => note.remove());
    }
  }
  const earlier = recall(key + SET_ASIDE);
  const discard = () => forget(key + SET_ASIDE);
  if (earlier?.text === box.defaultValue) discard();
  else if (earlier && !notesOf(box, "outdated").length) {
    addNote(box, "outdated", earlier.text, { discard, use: () => (discard(), enter(box, earlier.text)) });
  }
}

// Text whose form has gone, as when someone else answered first, stays in sight where the page has a place for it.
function showStranded(boxes) {
  const card = document.getElementById("unsent-stranded");
  if (!card) return;
  const present = new Set(boxes.map(keyOf));
  const stranded = entries().filter(([key, { page, text, isSent }]) => (
    page === location.pathname && text.trim() && !isSent && !present.has(key.replace(SET_ASIDE, ""))
  ));
  card.hidden = !stranded.length;
  card.querySelector("pre").textContent = stranded.map(([, { about, text }]) => `${about}: ${text}`).join("\n\n");
  card.querySelector("button").onclick = () => {
    stranded.forEach(([key]) => forget(key));
    card.hidden = true;
  };
}

/** Call this after changing the page's forms by other means than htmx. */
export function restore() {
  document.dispatchEvent(new Event("unsent:restoring"));
  const boxes = keptBoxes();
  boxes.forEach(restoreBox);
  showStranded(boxes);
}

// Sending. An entry goes only once the server has taken it.

function markSent(form) {
  const boxes = keptBoxes().filter((box) => box.form === form && recall(keyOf(box)));
  for (const box of boxes) keep(keyOf(box), { ...recall(keyOf(box)), isSent: true, page: location.pathname });
  return boxes.map(keyOf);
}

function settle(keys, wasTaken) {
  for (const [key, entry] of entries()) {
    if (!entry.isSent || !keys.includes(key)) continue;
    if (wasTaken) forget(key);
    else keep(key, { ...entry, isSent: false });
  }
}

addEventListener("submit", ({ target, defaultPrevented }) => defaultPrevented || markSent(target));

document.addEventListener("htmx:beforeSend", ({ target, detail: { xhr } }) => {
  if (!target.matches("form")) return;
  const keys = markSent(target);
  xhr.addEventListener("loadend", () => {
    const isSignedOut = xhr.getResponseHeader("HX-Refresh");
    const wasTaken = xhr.status >= 200 && xhr.status < 300 && !isSignedOut;
    settle(keys, wasTaken);
    if (wasTaken) target.querySelectorAll("[data-unsent=restored]").forEach((note) => note.remove());
    else restore();
  });
});

// A plain form was taken if its own page led, by a redirect, to a page that reports no refusal.
function arrive({ persisted }) {
  const [{ type, redirectCount }] = performance.getEntriesByType("navigation");
  const wasTaken = !persisted && type === "navigate" && redirectCount > 0 && !document.querySelector("[data-refused]");
  for (const key of storedKeys()) if (!key.startsWith(prefix)) sessionStorage.removeItem(key);
  const from = document.referrer && new URL(document.referrer).pathname;
  for (const [key, { page }] of entries()) settle([key], wasTaken && page === from);
  restore();
}

// Signing out leaves nothing behind. A sign-in that has lapsed keeps the text for the same person.
addEventListener("submit", ({ target }) => {
  if (target.matches("[data-sign-out]")) storedKeys().forEach((key) => sessionStorage.removeItem(key));
});

// After every script has run, so that those which make boxes or send them are listening.
document.addEventListener("DOMContentLoaded", arrive);
addEventListener("pageshow", (event) => event.persisted && arrive(event));
document.addEventListener("htmx:afterSettle", restore);
