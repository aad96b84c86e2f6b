// Pan and zoom. The drawing keeps itself in view until the person moves it.

import { on, send, state } from "./gestures.js";

export const viewport = document.getElementById("editor-viewport");
const world = document.getElementById("editor-world");
const MARGIN = 24;
const COLUMN_WIDTH = 216;
// Below this, a card's label would be smaller than 12 px.
const READABLE = 0.88;
const [SMALLEST, LARGEST] = [0.1, 2];

let [x, y, scale] = [0, 0, 1];
let isMoved = false;

function place(left, top, zoom) {
  [x, y, scale] = [left, top, zoom];
  world.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale})`;
  document.getElementById("editor-zoom").value = `${Math.round(scale * 100)}%`;
}

export function pan(across, down) {
  isMoved = true;
  place(x + across, y + down, scale);
}

export function zoom(factor, point) {
  const box = viewport.getBoundingClientRect();
  const [left, top] = point ? [point.x - box.x, point.y - box.y] : [box.width / 2, box.height / 2];
  const ratio = Math.min(Math.max(scale * factor, SMALLEST), LARGEST) / scale;
  isMoved = true;
  place(left - (left - x) * ratio, top - (top - y) * ratio, scale * ratio);
}

export function fit(smallest = SMALLEST) {
  const { clientWidth: width, clientHeight: height } = viewport;
  const across = width / world.offsetWidth;
  const zoom = Math.min(1, across, Math.max(smallest, (height - 2 * MARGIN) / world.offsetHeight));
  isMoved = smallest === SMALLEST && zoom < READABLE;
  place((width - world.offsetWidth * zoom) / 2, MARGIN, zoom);
}

/** Pan just enough for a card to be seen. */
export function reveal(card) {
  const [inner, outer] = [card, viewport].map((element) => element.getBoundingClientRect());
  const gap = (low, high, margin) => Math.max(outer[low] + margin - inner[low], 0) || Math.min(outer[high] - margin - inner[high], 0);
  const [across, down] = [gap("left", "right", 4), gap("top", "bottom", MARGIN)];
  if (across || down) pan(across, down);
}

export const ZOOMS = { in: () => zoom(1.2), out: () => zoom(1 / 1.2), fit: () => fit() };
on("click", "[data-zoom]", (button) => ZOOMS[button.dataset.zoom]());

viewport.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(-Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY), 20) / 100), event);
  else pan(-event.deltaX, -event.deltaY);
}, { passive: false });

// Rows wrap to the width that there is, before anything has to shrink.
function wrap() {
  const columns = String(Math.min(Math.max(2, Math.floor(viewport.clientWidth / COLUMN_WIDTH)), 12));
  if (columns !== state().columns) send(() => (columns === state().columns ? null : { do: "look", columns }));
}

const observer = new ResizeObserver((entries) => {
  if (entries.some(({ target }) => target === viewport)) wrap();
  if (!isMoved) fit(READABLE);
});
observer.observe(viewport);
observer.observe(world);

on("change", "#editor-layout", (select) => {
  isMoved = false;
  send({ do: "look", layout: select.value });
});
