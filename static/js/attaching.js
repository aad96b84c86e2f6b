// Files for a task, by picker, drop or paste. Each is uploaded at once, and the form holds its id.

const areaOf = (element) => element.closest?.("form")?.querySelector("[data-attach]");
const uploads = new Set();

function entry(area, template, words) {
  const item = area.querySelector(template).content.firstElementChild.cloneNode(true);
  item.querySelector("[data-words]").textContent = words;
  return item;
}

const refusal = (area, words) => entry(area, "[data-refused]", words);

async function send(area, file) {
  const body = new FormData();
  body.append("file", file);
  const headers = JSON.parse(document.body.getAttribute("hx-headers"));
  try {
    const response = await fetch(area.dataset.attach, { method: "POST", body, headers });
    const answer = document.createElement("template");
    answer.innerHTML = await response.text();
    const item = answer.content.querySelector("li.file");
    return item ?? refusal(area, `${file.name} was not attached (error ${response.status}). Try again.`);
  } catch {
    return refusal(area, `${file.name} could not be read or sent. Try again.`);
  }
}

function attach(area, files) {
  const list = area.querySelector(".files");
  const { mostFiles, mostBytes, limits } = area.dataset;
  for (const refused of list.querySelectorAll(".is-refused")) refused.remove();
  for (const file of files) {
    if (list.querySelectorAll(".file:not(.is-refused)").length >= mostFiles || file.size > mostBytes) {
      list.append(refusal(area, `${file.name} was not attached. ${limits}`));
      continue;
    }
    const waiting = list.appendChild(entry(area, "[data-uploading]", file.name));
    // One after another, since agents number them in the order of their arrival.
    const upload = Promise.all(uploads).then(async () => {
      const item = await send(area, file);
      waiting.replaceWith(item);
      uploads.delete(upload);
      return !item.matches(".is-refused");
    });
    uploads.add(upload);
  }
}

document.addEventListener("click", ({ target }) => {
  const area = areaOf(target);
  if (target.closest("[data-pick-files]")) area.querySelector("[type=file]").click();
  if (target.closest("[data-remove-file]")) {
    target.closest(".file").remove();
    area.querySelector("[data-pick-files]").focus();
  }
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-attach] [type=file]")) return;
  attach(areaOf(target), [...target.files]);
  target.value = "";
});

document.addEventListener("paste", (event) => {
  const area = areaOf(event.target);
  const { files, types } = event.clipboardData;
  // Word and spreadsheets copy a picture of the text along with the text.
  if (!area || !files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  attach(area, [...files]);
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    const area = areaOf(event.target);
    if (!area || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    area.closest("form").classList.toggle("is-drop-target", type === "dragover");
    if (type === "drop") attach(area, [...event.dataTransfer.files]);
  });
}

// A form that is sent early waits for its files, and stays if one of them is refused.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!uploads.size || !areaOf(form)) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if ((await Promise.all(uploads)).every(Boolean)) form.requestSubmit(event.submitter);
}, true);
