// Shows each notice once, however many tabs are open: only the tab that holds a lock shows any.

const SHOWN = "shown notices";
const REMEMBERED = 100;

let resign = null; // Set while this tab holds the lock, or waits for it.
let isLeading = false;

export const leads = () => isLeading;

export function permission() {
  return window.Notification && navigator.locks ? Notification.permission : "unsupported";
}

// Queues for the lock, which passes on when its holder closes or goes to another page.
export function offerToLead(onLeading) {
  if (resign || permission() !== "granted") return;
  const offer = new AbortController();
  resign = () => offer.abort();
  navigator.locks.request(SHOWN, { signal: offer.signal }, () => {
    if (offer.signal.aborted) return;
    isLeading = true;
    onLeading();
    return new Promise((release) => offer.signal.addEventListener("abort", release));
  }).catch(() => {}); // The offer was withdrawn.
}

// A page that is kept for Back runs nothing, so it must not keep the lock.
addEventListener("pagehide", () => {
  resign?.();
  resign = null;
  isLeading = false;
});

export function showNew(notices) {
  if (!isLeading) return;
  const shown = localStorage.getItem(SHOWN)?.split(" ") ?? [];
  const fresh = notices.filter(({ id }) => !shown.includes(id));
  localStorage.setItem(SHOWN, [...shown, ...fresh.map(({ id }) => id)].slice(-REMEMBERED).join(" "));
  fresh.forEach(show);
}

// A click opens a new tab, since this one may hold work. Phones allow this to service workers only.
export function show({ id, title, body, url }) {
  try {
    const notification = new Notification(title, { body, tag: id });
    notification.onclick = () => {
      if (url && url !== location.pathname) open(url);
      else focus();
      notification.close();
    };
    return true;
  } catch {
    return false;
  }
}
