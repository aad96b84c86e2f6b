// Viewed marks. A viewed file is folded, in every comparison that has it.

import { setOpen } from "./files.js";
import { markTree } from "./tree.js";

function show(path, isViewed) {
  const files = [...document.querySelectorAll(".diff-view .diff-file")].filter((file) => file.dataset.path === path);
  for (const file of files) {
    file.querySelector(".diff-viewed input").checked = isViewed;
    setOpen(file, !isViewed);
  }
  markTree(files);
}

document.addEventListener("change", ({ target: box }) => {
  if (!box.matches(".diff-viewed input")) return;
  const { path, oldPath = "" } = box.closest(".diff-file").dataset;
  show(path, box.checked);
  const values = { path, old_path: oldPath, viewed: box.checked };
  htmx.ajax("POST", box.closest(".diff-view").dataset.viewedUrl, { source: box, swap: "none", values }).catch(() => {});
});

// A mark that the server did not take is taken back. A toast says why.
document.addEventListener("htmx:afterRequest", ({ target, detail: { xhr, requestConfig } }) => {
  if (!target.matches(".diff-viewed input") || xhr.status === 204) return;
  show(target.closest(".diff-file").dataset.path, String(requestConfig.parameters.viewed) !== "true");
});
