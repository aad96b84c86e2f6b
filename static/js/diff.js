// Line comments. Each is a textarea of the review form, named for its line.

const comments = () => [...document.querySelectorAll(".diff-comment textarea")];

function countComments() {
  const count = comments().filter((box) => box.value.trim()).length;
  const output = document.getElementById("comment-count");
  if (output) output.value = count ? `With ${count} line comment${count > 1 ? "s" : ""}` : "";
}

function openComment(gutter) {
  const { path } = gutter.closest(".diff").dataset;
  const name = `comment:${gutter.dataset.line}:${path}`;
  const line = gutter.parentElement;
  if (!line.nextElementSibling?.matches(".diff-comment")) {
    const comment = document.getElementById("comment-template").content.cloneNode(true);
    comment.querySelector(".field-label").textContent = gutter.ariaLabel;
    const box = comment.querySelector("textarea");
    box.name = name;
    box.dataset.about = `${gutter.ariaLabel} of ${path}: `;
    line.after(comment);
  }
  line.nextElementSibling.querySelector("textarea").focus();
}

function removeComment(comment) {
  focusLine(comment.previousElementSibling.querySelector("[data-line]"));
  comment.remove();
  countComments();
}

// A file is one stop for Tab. The arrow keys move between its lines.
function focusLine(gutter) {
  gutter.closest(".diff").querySelector('[data-line][tabindex="0"]').tabIndex = -1;
  gutter.tabIndex = 0;
  gutter.focus();
}

function showView(chosen) {
  for (const tab of chosen.parentElement.children) {
    tab.ariaCurrent = tab === chosen ? "true" : null;
    document.getElementById(tab.dataset.view).hidden = tab !== chosen;
  }
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-line]")) openComment(target.closest("[data-line]"));
  else if (target.closest("[data-remove-comment]")) removeComment(target.closest(".diff-comment"));
  else if (target.closest("[data-view]")) showView(target.closest("[data-view]"));
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (key === "Escape" && target.matches(".diff-comment textarea") && !target.value.trim()) {
    removeComment(target.closest(".diff-comment"));
  } else if (target.matches("[data-line]")) {
    const lines = [...target.closest(".diff").querySelectorAll("[data-line]")];
    const at = lines.indexOf(target);
    const next = lines[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: lines.length - 1 }[key]];
    if (!next) return;
    event.preventDefault();
    focusLine(next);
  }
});

document.addEventListener("input", countComments);
