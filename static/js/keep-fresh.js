// Fetches the page's own address with a Shown-Version header, and morphs in each piece of the answer, by its id.

const INTERVAL = 3000;
const PATIENCE = 15_000;

// Returns a function that refreshes at once. Nothing on the page changes while `isHeld()`.
export function keepFresh(region, isHeld = () => false) {
  let timer;
  let latest = 0;

  async function refresh() {
    clearTimeout(timer);
    const turn = ++latest;
    const html = document.hidden || isHeld() ? "" : await fetchUpdate(region.dataset.version);
    if (turn !== latest) return;
    if (html && !isHeld()) apply(html);
    timer = setTimeout(refresh, INTERVAL);
  }

  document.addEventListener("visibilitychange", refresh);
  timer = setTimeout(refresh, INTERVAL);
  return refresh;
}

async function fetchUpdate(version = "none") {
  const notice = document.getElementById("stale-notice");
  try {
    const response = await fetch(location.href, {
      headers: { "Shown-Version": version },
      redirect: "manual", // A redirect means that the sign-in has lapsed.
      signal: AbortSignal.timeout(PATIENCE),
    });
    notice.hidden = response.ok;
    return response.ok ? await response.text() : "";
  } catch {
    notice.hidden = false;
    return "";
  }
}

function apply(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const focused = document.activeElement;
  const heading = focused.closest("section[aria-labelledby]")?.querySelector("h2");
  for (const piece of [...template.content.children]) {
    const current = document.getElementById(piece.id);
    Idiomorph.morph(current, piece);
    htmx.process(current);
  }
  // An element loses focus when it is moved. If it has gone, the reader stays in its section.
  if (document.activeElement !== focused) {
    (document.getElementById(focused.id) ?? heading)?.focus({ preventScroll: true });
  }
}
