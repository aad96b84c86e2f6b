// Keeps the sidebar's count right, and brings browser notifications. See runs/ops/notifications/browser.py.
// A visible tab asks the server, and tells the others. Of the hidden ones, only the one that notifies asks.

import { leads, offerToLead, showNew } from "./browser-notifications.js";

const INTERVAL = 5000;
const HIDDEN_INTERVAL = 20_000;
const PATIENCE = 15_000;

const { countUrl, noticesUrl } = document.getElementById("needs-you-link").dataset;
const tabs = new BroadcastChannel("needs-you");
let timer;
let latest = 0;
let notifiedVersion;

// Null if the server cannot be reached, or redirects because the sign-in has lapsed.
async function ask(url) {
  try {
    const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(PATIENCE) });
    return response.ok ? await response.json() : null;
  } catch {
    return null;
  }
}

function wait() {
  clearTimeout(timer);
  timer = setTimeout(refresh, document.hidden ? HIDDEN_INTERVAL : INTERVAL);
}

async function refresh() {
  offerToLead(refresh);
  wait();
  if (document.hidden && !leads()) return;
  const turn = ++latest;
  const state = await ask(countUrl);
  if (!state || turn !== latest) return;
  tabs.postMessage(state);
  apply(state);
}

async function apply({ count, version }) {
  const badge = document.getElementById("needs-you-count");
  badge.textContent = count;
  badge.hidden = !count;
  if (!leads() || !count || version === notifiedVersion) return;
  const answer = await ask(noticesUrl);
  if (!answer) return;
  notifiedVersion = version;
  showNew(answer.notices);
}

tabs.onmessage = ({ data }) => {
  wait();
  apply(data);
};

document.addEventListener("visibilitychange", () => document.hidden || refresh());
document.addEventListener("needs-you:changed", refresh);
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.requestConfig?.verb !== "get") refresh();
});

// A page that has just been rendered is right. One that Back brings comes from a cache.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward") refresh();
});

offerToLead(refresh);
wait();
