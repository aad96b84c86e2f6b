// Dragging and the task dialog. The server draws the board; see runs/intake/board/views.py.

import { keepFresh } from "./keep-fresh.js";


const board = document.getElementById("board");
const dialog = document.getElementById("task-dialog");

const isInUse = () => Sortable.dragged || board.matches(".htmx-request, :has(.htmx-request, :popover-open)");
const refresh = keepFresh(board, isInUse);

// Accepted or refused, a change ends with the board as the server has it.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.requestConfig.verb !== "post") return;
  if (detail.xhr.status === 204) dialog.close();
  delete board.dataset.version;
  refresh();
});

document.addEventListener("filtered", refresh);

// Settling focuses the first field, which must not happen once someone is typing in another.
dialog.addEventListener("htmx:afterSettle", () => {
  dialog.showModal();
  dialog.querySelector("[aria-invalid]")?.focus();
});

// Filters may hide cards, so a card's new place is told by its neighbours, and not by counting.
function placeOf(card, hasStayed) {
  const [above, below] = [card.previousElementSibling, card.nextElementSibling];
  if (!above && !below) return "";
  const place = above ? Number(above.dataset.place) + 1 : Number(below.dataset.place);
  return hasStayed && card.dataset.place < place ? place - 1 : place;
}

function drop({ item, from, to, oldIndex, newIndex }) {
  if (from === to && oldIndex === newIndex) return;
  const values = { index: placeOf(item, from === to), state: from === to ? "" : to.dataset.state };
  htmx.ajax("POST", item.dataset.move, { source: item, values });
}

// The command palette links to a task's dialog, as #task-ID or #task-new.
function openLinkedTask() {
  const [, id] = location.hash.match(/^#task-(new|[-0-9a-f]{36})$/) ?? [];
  if (!id) return;
  history.replaceState(history.state, "", location.pathname + location.search);
  htmx.ajax("GET", `${location.pathname}tasks/${id}/`, dialog);
}
addEventListener("hashchange", openLinkedTask);
addEventListener("DOMContentLoaded", openLinkedTask);

for (const list of document.querySelectorAll("#board[data-editable] [data-state]")) {
  Sortable.create(list, {
    group: "tasks",
    animation: 120,
    // Sortable's own drag, because some browsers start none on a button, which a card's title is.
    forceFallback: true,
    fallbackOnBody: true,
    fallbackTolerance: 4,
    delay: 250,
    delayOnTouchOnly: true,
    filter: "footer button",
    preventOnFilter: false,
    onEnd: drop,
  });
}
