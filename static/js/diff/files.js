// The files of the comparison that is shown: which one is being read, and getting to another.

export const shownView = () => document.querySelector(".diff-view:not([hidden])");
export const allFiles = () => [...(shownView()?.querySelectorAll(".diff-file") ?? [])];
export const shownFiles = () => allFiles().filter((file) => !file.hidden);
export const toggleOf = (file) => file.querySelector(".diff-toggle");

/** Call `update` now, and whenever htmx or the run's socket has changed the page. */
export function onPageChange(update) {
  update();
  for (const type of ["htmx:afterSettle", "run:updated"]) document.addEventListener(type, update);
}

export function onClick(selector, handle) {
  document.addEventListener("click", (event) => {
    const element = event.target.closest(selector);
    if (element) handle(element, event);
  });
}

/** Where the run's sticky header ends. */
const topEdge = (file) => parseFloat(getComputedStyle(file.firstElementChild).top);

export const beginsAbove = (file) => file.getBoundingClientRect().top < topEdge(file);

export function isInSight(element, below = topEdge(element.closest(".diff-file"))) {
  const { top, bottom, height } = element.getBoundingClientRect();
  return height > 0 && bottom > below + 1 && top < innerHeight;
}

/** The one with the focus while it is in sight, since the last files cannot scroll to the top. */
export function currentFile() {
  const focused = document.activeElement.closest(".diff-view .diff-file");
  if (focused && isInSight(focused)) return focused;
  const files = shownFiles();
  const edge = files.length && topEdge(files[0]);
  return files.find((file) => file.getBoundingClientRect().bottom > edge + 1) ?? files.at(-1);
}

export function goTo(file) {
  file.scrollIntoView({ block: "start" });
  toggleOf(file).focus({ preventScroll: true });
}

/** Folding a file from its middle leaves the reader at its header. */
export function setOpen(file, isOpen) {
  const isAbove = beginsAbove(file) && isInSight(file);
  toggleOf(file).ariaExpanded = isOpen;
  if (isAbove && !isOpen) file.scrollIntoView({ block: "start" });
}

export function showAs(file, view) {
  if (!file.querySelector("[data-shows]")) return;
  for (const button of file.querySelectorAll("[data-shows]")) button.ariaPressed = button.dataset.shows === view;
  file.querySelector(".diff-rendered").hidden = view !== "rendered";
  file.querySelector(".diff").hidden = view !== "source";
}

/** Returns a function that scrolls `element` back to where it is on the screen now. */
export function holdPlace(element) {
  const top = element?.getBoundingClientRect().top;
  return () => element?.isConnected && scrollBy(0, element.getBoundingClientRect().top - top);
}

onClick(".diff-toggle", (button) => setOpen(button.closest(".diff-file"), button.ariaExpanded === "false"));

onClick("[data-shows]", (button) => {
  const file = button.closest(".diff-file");
  const isAbove = beginsAbove(file);
  showAs(file, button.dataset.shows);
  if (isAbove) file.scrollIntoView({ block: "start" });
});

function captionImage(image) {
  const { naturalWidth: width, naturalHeight: height } = image;
  const text = width ? `${width} × ${height}` : "Cannot be shown: it is damaged, or larger than 20 MB.";
  image.parentElement.querySelector(".muted").textContent = text;
}

for (const type of ["load", "error"]) {
  document.addEventListener(type, ({ target }) => target.matches?.(".diff-images img") && captionImage(target), true);
}
for (const image of document.querySelectorAll(".diff-images img")) if (image.naturalWidth) captionImage(image);
