// Getting about the run page.

const tabs = [...document.querySelectorAll(".run-bar [role=tab]")];
const bar = document.querySelector(".run-bar");
const panelOf = (tab) => document.getElementById(tab.getAttribute("aria-controls"));
const places = new Map();

// Each tab keeps its own place, and the bar stays where it is.
function showTab(chosen) {
  const current = tabs.find((tab) => tab.ariaSelected === "true");
  if (chosen === current) return;
  const top = panelOf(current).offsetTop - bar.offsetHeight - parseFloat(getComputedStyle(bar.parentElement).rowGap);
  const from = scrollY;
  places.set(current, from);
  for (const tab of tabs) {
    tab.ariaSelected = tab === chosen;
    tab.tabIndex = tab === chosen ? 0 : -1;
    panelOf(tab).hidden = tab !== chosen;
  }
  scrollTo(0, places.get(chosen) > top ? places.get(chosen) : Math.min(from, top));
  history.replaceState(history.state, "", chosen.href);
  centreGraph();
}

function goTo(target) {
  const panel = target.closest("[role=tabpanel]");
  if (panel) showTab(tabs.find((tab) => panelOf(tab) === panel));
  const chapter = target.querySelector(":scope > details");
  if (chapter) chapter.open = true;
  target.scrollIntoView({ block: "start" });
  (chapter?.querySelector("summary") ?? target.querySelector("textarea, .primary") ?? target).focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  const tab = tabs.find((each) => each.contains(event.target));
  const target = document.getElementById(event.target.closest("[data-target]")?.dataset.target);
  if (!(tab || target) || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  if (tab) showTab(tab);
  else goTo(target);
});

bar.addEventListener("keydown", (event) => {
  const at = tabs.indexOf(event.target);
  const next = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
  if (at < 0 || next === undefined) return;
  event.preventDefault();
  const tab = tabs.at(next % tabs.length);
  showTab(tab);
  tab.focus();
});

new ResizeObserver(() => document.documentElement.style.setProperty("--run-header-height", `${bar.offsetHeight}px`)).observe(bar);

// Where the graph is wider than the screen, start at the step that the run has reached.
function centreGraph() {
  const canvas = document.getElementById("graph-canvas");
  const stepNumber = (card) => Number(card.dataset.target.replace("step-", ""));
  const reached = [...(canvas?.querySelectorAll("[data-target^=step-]") ?? [])];
  const latest = reached.sort((a, b) => stepNumber(a) - stepNumber(b)).at(-1);
  if (latest) canvas.scrollLeft = latest.offsetLeft - (canvas.clientWidth - latest.offsetWidth) / 2;
}
centreGraph();

const linked = document.getElementById(location.hash.slice(1));
if (linked?.closest("[role=tabpanel][hidden]")) goTo(linked);

function showLocalTimes() {
  for (const time of document.querySelectorAll("time[data-clock]")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });
  }
}
showLocalTimes();
document.addEventListener("run:updated", showLocalTimes);
