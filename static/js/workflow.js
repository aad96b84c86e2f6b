// A card of the graph leads to its step, where the prompt is.
const canvas = document.querySelector("[data-steps]");
canvas?.addEventListener("click", (event) => {
  const card = event.target.closest("[data-node]");
  if (card) location.assign(`${canvas.dataset.steps}#step-${encodeURIComponent(card.dataset.node)}`);
});
