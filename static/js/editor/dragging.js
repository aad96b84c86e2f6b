// Three drags: the background pans, a card draws an edge, and a palette entry adds a step.

import { on, send } from "./gestures.js";
import { pan, viewport, zoom } from "./viewport.js";

const THRESHOLD = 5;
const thread = document.getElementById("editor-thread");
const fingers = new Map();

/** Follow a pointer. A press that hardly moves stays a click, and Escape gives the drag up. */
function follow(press, { move, drop, end }) {
  const listening = new AbortController();
  const listen = (type, handle) => addEventListener(type, handle, { signal: listening.signal, capture: true });
  const ofPress = (handle) => (event) => event.pointerId === press.pointerId && handle(event);
  let last = null;

  function finish(release) {
    listening.abort();
    fingers.delete(press.pointerId);
    if (!last) return;
    aim(null);
    end?.();
    if (release) drop?.(release);
    const swallow = (event) => event.stopPropagation();
    addEventListener("click", swallow, { capture: true, once: true });
    setTimeout(() => removeEventListener("click", swallow, { capture: true }));
  }
  listen("pointermove", ofPress((event) => {
    if (!last && Math.hypot(event.x - press.x, event.y - press.y) < THRESHOLD) return;
    move(event, last ?? press);
    last = event;
  }));
  listen("pointerup", ofPress(finish));
  listen("pointercancel", ofPress(() => finish(null)));
  listen("keydown", (event) => event.key === "Escape" && finish(null));
}

function under(point, selector) {
  const elements = document.elementsFromPoint(point.x, point.y);
  return elements.map((element) => element.closest(selector)).find(Boolean) ?? null;
}

function aim(target) {
  viewport.querySelector(".is-target")?.classList.remove("is-target");
  target?.classList.add("is-target");
}

function panning(press) {
  fingers.set(press.pointerId, press);
  return {
    move(event, last) {
      fingers.set(event.pointerId, event);
      const other = [...fingers.values()].find(({ pointerId }) => pointerId !== event.pointerId);
      const spread = (point) => Math.hypot(point.x - other.x, point.y - other.y) || 1;
      if (other) zoom(spread(event) / spread(last), other);
      else pan(event.x - last.x, event.y - last.y);
    },
  };
}

function connecting(press, node) {
  const box = viewport.getBoundingClientRect();
  const at = (point) => `${point.x - box.x},${point.y - box.y}`;
  const target = (point) => under(point, `.graph-card:not([data-node="${CSS.escape(node)}"])`);
  return {
    move(event) {
      thread.setAttribute("d", `M${at(press)} L${at(event)}`);
      aim(target(event));
    },
    end: () => thread.removeAttribute("d"),
    drop(event) {
      const card = target(event);
      if (card) send({ do: "connect", node, edge: "", target: card.dataset.node });
      else if (!under(event, ".graph-card") && under(event, "#editor-viewport")) send({ do: "choose_step", node, edge: "" });
    },
  };
}

function adding(entry) {
  const ghost = Object.assign(document.createElement("div"), { className: "editor-ghost" });
  ghost.append(...[...entry.querySelectorAll(".icon, strong")].map((part) => part.cloneNode(true)));
  const target = (point) => under(point, ".graph-card, .editor-edge");
  return {
    move(event) {
      document.body.append(ghost);
      Object.assign(ghost.style, { left: `${event.x}px`, top: `${event.y}px` });
      aim(target(event));
    },
    end: () => ghost.remove(),
    drop(event) {
      const { node = "", edge = "" } = target(event)?.dataset ?? {};
      if (under(event, "#editor-viewport")) send({ ...entry.dataset, node, edge });
    },
  };
}

on("pointerdown", "#editor-viewport", (_, press) => {
  if (press.button > 1 || press.target.closest(".editor-card-tools")) return;
  // A finger on a card is more likely to mean scrolling, so there only the port connects.
  const card = press.pointerType === "touch" ? null : press.target.closest(".graph-card");
  const node = press.button ? null : (press.target.dataset.port ?? card?.dataset.node);
  follow(press, node ? connecting(press, node) : panning(press));
});

on("pointerdown", ".editor-palette .palette-item", (entry, press) => {
  if (press.button === 0) follow(press, adding(entry));
});
