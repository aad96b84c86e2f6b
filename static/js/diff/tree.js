// The file tree and its filter. Both are made from the files that the page lists.

import { allFiles, currentFile, goTo, onClick, onPageChange, setOpen, shownFiles, shownView } from "./files.js";
import { load } from "./loading.js";
import { closeTreeOnPhone, showView } from "./toolbar.js";

const tree = () => document.getElementById("diff-tree");
const filter = () => document.getElementById("diff-filter");
const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
const moreFiles = () => shownView()?.querySelector(".diff-files > .diff-pending, :scope > .diff-pending");
const isViewed = (file) => file.querySelector(".diff-viewed input").checked;

let links = new Map();
let listed = [];
let followed = null;
let wantedPath = null;

function foldersOf(files) {
  const top = { folders: new Map(), files: [] };
  for (const file of files) {
    let folder = top;
    for (const name of file.dataset.path.split("/").slice(0, -1)) {
      if (!folder.folders.has(name)) folder.folders.set(name, { folders: new Map(), files: [] });
      folder = folder.folders.get(name);
    }
    folder.files.push(file);
  }
  return top;
}

/** A folder that holds nothing but one folder shares its row. */
function folderItem([name, folder]) {
  if (!folder.files.length && folder.folders.size === 1) {
    const [[inner, only]] = folder.folders;
    return folderItem([`${name}/${inner}`, only]);
  }
  const item = fromTemplate("diff-tree-folder");
  Object.assign(item.querySelector(".truncate"), { textContent: name, title: name });
  item.querySelector("ul").append(...itemsOf(folder));
  return item;
}

function fileItem(file) {
  const { path, status } = file.dataset;
  const item = fromTemplate("diff-tree-file");
  const link = Object.assign(item.firstElementChild, { href: `#${file.id}`, title: path });
  link.querySelector(".truncate").textContent = path.split("/").at(-1);
  Object.assign(link.querySelector(".diff-status"), { ariaLabel: status, textContent: status === "unchanged" ? "·" : status[0] });
  link.dataset.status = status;
  links.set(file, link);
  return item;
}

const itemsOf = (folder) => [...[...folder.folders].map(folderItem), ...folder.files.map(fileItem)];

/** Viewed marks and the counts of comments. */
export function markTree(files = links.keys()) {
  for (const file of files) {
    const link = links.get(file);
    if (!link) continue;
    const count = Number(file.dataset.threads ?? 0);
    link.classList.toggle("viewed", isViewed(file));
    Object.assign(link.querySelector(".diff-count"), { hidden: !count, ariaLabel: `${count} comment${count === 1 ? "" : "s"}` }).lastChild.textContent = count;
  }
  const total = Math.max(listed.length, shownView().querySelector("[data-files]")?.dataset.files ?? 0);
  document.getElementById("diff-progress").textContent = total ? `${listed.filter(isViewed).length} of ${total.toLocaleString("en")} viewed` : "";
}

function markCurrent() {
  const file = currentFile();
  const link = links.get(file);
  const marked = tree()?.querySelector("[aria-current]");
  if (!link || link === marked) return;
  marked?.removeAttribute("aria-current");
  link.ariaCurrent = "true";
  if (file === followed) return; // The tree was only drawn again, perhaps while someone scrolls it.
  followed = file;
  if (!link.checkVisibility()) return;
  const [row, box] = [link.getBoundingClientRect(), tree().getBoundingClientRect()];
  tree().scrollTop += Math.min(0, row.top - box.top) + Math.max(0, row.bottom - box.bottom);
}

function draw() {
  const words = filter().value.toLowerCase().split(/\s+/);
  listed = allFiles();
  for (const file of listed) {
    const names = `${file.dataset.path} ${file.dataset.oldPath ?? ""}`.toLowerCase();
    file.hidden = !words.every((word) => names.includes(word));
  }
  links = new Map();
  tree().replaceChildren(...itemsOf(foldersOf(shownFiles())));
  document.getElementById("diff-no-match").hidden = links.size > 0 || !listed.length || Boolean(moreFiles());
  markTree();
  markCurrent();
  if (filter().value.trim()) loadMoreFiles();
}

function loadMoreFiles() {
  if (moreFiles()) load(moreFiles());
}

function show(file) {
  closeTreeOnPhone();
  setOpen(file, true);
  goTo(file);
}

/** The file may be filtered out, further down than is listed yet, or only in the whole change. */
function showWanted() {
  const file = allFiles().find((each) => each.dataset.path === wantedPath);
  if (!file && moreFiles()) return loadMoreFiles();
  if (!file && shownView().id !== "diff-whole") return showView("diff-whole");
  wantedPath = null;
  if (!file) return;
  if (file.hidden) {
    filter().value = "";
    draw();
  }
  show(file);
}

function update() {
  if (!tree()) return;
  const files = allFiles();
  const isDrawn = files.length === listed.length && files.every((file, at) => file === listed[at]);
  if (!isDrawn || (links.size && !tree().firstChild)) draw();
  if (wantedPath !== null) showWanted();
}

onPageChange(update);
document.addEventListener("diff:view", update);
document.addEventListener("diff:show", ({ detail }) => {
  wantedPath = detail.path;
  update();
});

onClick(".diff-tree a", (link, event) => {
  event.preventDefault();
  show(document.getElementById(link.hash.slice(1)));
});

document.addEventListener("input", ({ target }) => {
  if (target !== filter()) return;
  draw();
  const browser = document.getElementById("diff-browser");
  if (browser.getBoundingClientRect().top < 0) browser.scrollIntoView({ block: "start" });
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target !== filter() || !links.size) return;
  event.preventDefault();
  show(shownFiles()[0]);
});

document.addEventListener("focusin", markCurrent);
document.addEventListener("scroll", ({ target }) => {
  if (target === document) markCurrent();
  else if (target === tree() && target.scrollTop + 2 * target.clientHeight > target.scrollHeight) loadMoreFiles();
}, { capture: true, passive: true });
