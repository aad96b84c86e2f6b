// Keeps what a page shows of a run current. The server sends HTML; see runs/web/pages/updates.py.

import { restore } from "./unsent.js";

const RUN_ENDED = 4000;
const NO_ACCESS = 4404;
const LONGEST_SILENCE = 45_000; // The server speaks every 15 s at least.
const LONGEST_RETRY = 10_000;

const toggledByReader = new WeakSet();

document.addEventListener("click", ({ target }) => {
  const summary = target.closest("summary");
  if (summary) toggledByReader.add(summary.parentElement);
});

// A form that was sent without leaving the page starts empty again. Stop sends no text.
document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (detail.xhr.status !== 204) return;
  for (const box of target.querySelectorAll("textarea")) box.value = "";
});

// An update may unfold what the reader has not touched. It never folds anything, or changes a choice.
function beforeAttributeUpdated(name, element, change) {
  if (name === "selected") return false;
  return name !== "open" || (change === "update" && !toggledByReader.has(element));
}

const beforeNodeMorphed = (node) => !node.matches?.("[data-attach]"); // It holds unsent files.

function place(piece) {
  const current = document.getElementById(piece.id);
  if (!current) return insert(piece);
  if (piece.dataset.version && piece.dataset.version === current.dataset.version) return;
  Idiomorph.morph(current, piece, { callbacks: { beforeAttributeUpdated, beforeNodeMorphed } });
  htmx.process(document.getElementById(piece.id));
}

function insert(piece) {
  // A step that has not been opened, or an entry behind "Show earlier", is fetched when wanted.
  const parent = document.getElementById(piece.dataset.into);
  if (!parent || Number(piece.dataset.sequence) < Number(parent.lastElementChild?.dataset.sequence)) return;
  parent.append(piece);
  htmx.process(piece);
}

// Whatever the reader is looking at stays where it is when something above it changes size.
function keepingPlace(change) {
  const landmarks = [document.activeElement, ...document.querySelectorAll("main :is(section, li, details, div)[id]")]
    .map((element) => [element, element.getBoundingClientRect()])
    .filter(([, box]) => box.height && box.top >= 0 && box.top < innerHeight);
  const atTop = scrollY === 0;
  change();
  const [element, box] = landmarks.find(([element]) => element.getClientRects().length) ?? [];
  if (element && !atTop) scrollBy(0, element.getBoundingClientRect().top - box.top);
}

function apply(connection, { sequence, html }) {
  if (html) {
    const template = document.createElement("template");
    template.innerHTML = html;
    keepingPlace(() => {
      [...template.content.children].forEach(place);
      restore();
    });
    document.dispatchEvent(new Event("run:updated"));
  }
  connection.dataset.sequence = sequence;
}

/** Listen at the element's `data-url`, for as long as it is in the page. */
export function follow(connection, failures = 0) {
  if (!connection?.isConnected) return;
  const { url, sequence } = connection.dataset;
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}${url}${sequence}/`);
  let watchdog = setTimeout(lost, LONGEST_SILENCE);

  function lost({ code } = {}) {
    clearTimeout(watchdog);
    socket.onmessage = socket.onclose = null;
    socket.close();
    const final = { [RUN_ENDED]: "ended", [NO_ACCESS]: "refused" }[code];
    connection.dataset.state = final ?? "disconnected";
    if (!final) setTimeout(follow, Math.min(500 * 2 ** failures, LONGEST_RETRY), connection, failures + 1);
  }

  socket.onclose = lost;
  socket.onmessage = ({ data }) => {
    if (!connection.isConnected) return lost();
    clearTimeout(watchdog);
    watchdog = setTimeout(lost, LONGEST_SILENCE);
    failures = 0;
    connection.dataset.state = "live";
    apply(connection, JSON.parse(data));
  };
}

follow(document.getElementById("connection"));
