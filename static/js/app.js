// Behaviour that any page can ask for with a data attribute. See docs/design-system.md.

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

function toast(text) {
  const notice = document.getElementById("toast-template").content.cloneNode(true);
  notice.querySelector("p").textContent = text;
  document.getElementById("toasts").replaceChildren(notice);
}

on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("click", "[data-dismiss]", (button) => button.closest(".notice").remove());

on("click", "[data-copy]", async (button) => {
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  // Plain HTTP has no clipboard; the text is then left selected.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(source.textContent);
  button.querySelector("span").textContent = "Copied";
});

const MENU_MARGIN = 8;

function placeMenu(menu) {
  const button = menu.previousElementSibling.getBoundingClientRect();
  const within = (wanted, room) => `${Math.max(MENU_MARGIN, Math.min(wanted, room - MENU_MARGIN))}px`;
  menu.style.left = within(button.left, innerWidth - menu.offsetWidth);
  const fitsBelow = button.bottom + menu.offsetHeight + MENU_MARGIN <= innerHeight;
  menu.style.top = within(fitsBelow ? button.bottom : button.top - menu.offsetHeight, innerHeight - menu.offsetHeight);
}

// The frame after this event is the first in which the menu has a size, and it is not yet painted.
document.addEventListener("beforetoggle", ({ target, newState }) => {
  if (newState === "open" && target.matches(".menu")) requestAnimationFrame(() => placeMenu(target));
}, true);

on("click", ".menu:popover-open button", (button) => {
  const menu = button.closest(".menu");
  menu.hidePopover();
  menu.previousElementSibling.focus({ preventScroll: true });
});

document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const items = [...document.querySelectorAll(".menu:popover-open :is(button, a)")];
  if (!step || !items.length) return;
  event.preventDefault();
  const from = items.indexOf(document.activeElement);
  items.at(from < 0 ? Math.min(step, 0) : (from + step) % items.length).focus();
});

// A second click on a slow form, such as a clone, must not send it twice.
on("submit", "form[method=post]", (form, event) => {
  if (event.defaultPrevented) return;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) event.preventDefault();
  else form.ariaBusy = "true";
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

// An error that the server put into words is shown whatever its status.
on("htmx:beforeSwap", "*", (_, { detail }) => {
  if (detail.target.id === "toasts") Object.assign(detail, { shouldSwap: true, isError: false });
});
on("htmx:sendError", "*", () => toast("The server cannot be reached. Check that it is running, then try again."));
on("htmx:responseError", "*", (_, { detail }) => {
  toast(`The server answered with error ${detail.xhr.status}. Reload the page and try again.`);
});

// A toast would lie behind an open dialog, where it cannot be read or dismissed.
new MutationObserver(([{ target }]) => {
  const body = document.querySelector("dialog:modal .card-body");
  if (!body || !target.firstElementChild) return;
  body.querySelector(":scope > [data-toast]")?.remove();
  target.firstElementChild.dataset.toast = "";
  body.prepend(target.firstElementChild);
}).observe(document.getElementById("toasts") ?? document.createElement("div"), { childList: true });

// On a phone the current tab may lie beyond the edge.
for (const tab of document.querySelectorAll(".tabs > [aria-current]")) {
  tab.parentElement.scrollLeft = tab.getBoundingClientRect().right + tab.offsetWidth - innerWidth;
}

// Keep in step with `relative_time` in projects/templatetags/ui.py.
const UNITS = [["y", 31536000], ["mo", 2592000], ["d", 86400], ["h", 3600], ["min", 60]];

function refreshTimes() {
  for (const time of document.querySelectorAll("time[data-relative]")) {
    const moment = new Date(time.dateTime);
    const seconds = (Date.now() - moment) / 1000;
    const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
    const span = `${Math.floor(Math.abs(seconds) / size)} ${unit}`;
    const text = !unit ? "just now" : seconds > 0 ? `${span} ago` : `in ${span}`;
    if (time.textContent !== text) time.textContent = text;
    time.title = moment.toLocaleString();
  }
}
refreshTimes();
setInterval(refreshTimes, 30_000);
