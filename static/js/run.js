// Getting about the run page.

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-target]");
  const target = link && document.getElementById(link.dataset.target);
  if (!target) return;
  event.preventDefault();
  const chapter = target.querySelector(":scope > details");
  if (chapter) chapter.open = true;
  target.scrollIntoView({ block: "start" });
  (chapter?.querySelector("summary") ?? target).focus({ preventScroll: true });
});

// Where the graph is wider than the screen, start at the step that the run has reached.
const canvas = document.getElementById("graph-canvas");
const stepNumber = (card) => Number(card.dataset.target.replace("step-", ""));
const reached = [...(canvas?.querySelectorAll("[data-target^=step-]") ?? [])];
const latest = reached.sort((a, b) => stepNumber(a) - stepNumber(b)).at(-1);
if (latest) canvas.scrollLeft = latest.offsetLeft - (canvas.clientWidth - latest.offsetWidth) / 2;

function showLocalTimes() {
  for (const time of document.querySelectorAll("time[data-clock]")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });
  }
}
showLocalTimes();
document.addEventListener("run:updated", showLocalTimes);
