// A member's drawer: opening it, its tabs, and not losing a charter that is half written.

const holder = document.getElementById("drawer");
const hasUnsavedText = () => holder.querySelector("dialog[open] [data-guarded=unsaved]");

function selectTab(chosen) {
  for (const tab of holder.querySelectorAll("[role=tab]")) {
    tab.ariaSelected = String(tab === chosen);
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

function keepOpenIfUnsaved(event) {
  if (!hasUnsavedText() || confirm("Close without saving the charter?")) return;
  event.preventDefault();
  event.stopPropagation();
}

function openDrawer() {
  const drawer = holder.querySelector("dialog:not([open])");
  if (!drawer) return;
  drawer.showModal();
  drawer.addEventListener("cancel", keepOpenIfUnsaved);
  drawer.querySelector("[data-close]").addEventListener("click", keepOpenIfUnsaved);
  drawer.addEventListener("close", () => history.replaceState(null, "", holder.dataset.page));
}

if (holder) {
  openDrawer();
  holder.addEventListener("htmx:afterSwap", openDrawer);
  holder.addEventListener("click", ({ target }) => target.role === "tab" && selectTab(target));
  holder.addEventListener("keydown", ({ target, key }) => {
    const next = { ArrowLeft: target.previousElementSibling, ArrowRight: target.nextElementSibling }[key];
    if (target.role !== "tab" || !next) return;
    next.focus();
    selectTab(next);
  });
  holder.addEventListener("input", ({ target }) => {
    if (target.form?.dataset.guarded) target.form.dataset.guarded = "unsaved";
  });
  holder.addEventListener("submit", ({ target }) => {
    if (target.dataset.guarded) target.dataset.guarded = "saved";
  });
  addEventListener("beforeunload", (event) => hasUnsavedText() && event.preventDefault());
}
