// Keeps a page's filters in its address. The page hears "filtered", and fetches what they leave.

const PAUSE = 150;

const form = document.getElementById("filters");
const clear = form.querySelector("[type=reset]");
let timer;

function apply() {
  clearTimeout(timer);
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));
  history.replaceState(history.state, "", query.size ? `${form.action}?${query}` : form.action);
  clear.hidden = !query.size;
  form.dispatchEvent(new Event("filtered", { bubbles: true }));
}

function change(pause) {
  form.elements.page?.remove();
  clearTimeout(timer);
  timer = setTimeout(apply, pause);
}

form.addEventListener("input", () => change(PAUSE));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  change(0);
});

// The browser's own reset would bring back the filters that the page was loaded with.
form.addEventListener("reset", (event) => {
  event.preventDefault();
  for (const control of form.querySelectorAll("input, select")) control.value = "";
  form.elements.q.focus();
  change(0);
});
