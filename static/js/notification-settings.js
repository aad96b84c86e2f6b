// Says whether this browser shows notifications, and asks it to.

import { permission, show } from "./browser-notifications.js";

const section = document.getElementById("browser-permission");

function describe(state = permission()) {
  for (const part of section.querySelectorAll("[data-when]")) part.hidden = part.dataset.when !== state;
}

section.querySelector("[data-allow]").addEventListener("click", async () => {
  await Notification.requestPermission();
  describe();
  document.dispatchEvent(new Event("needs-you:changed"));
});

section.querySelector("[data-test]").addEventListener("click", () => {
  const body = "A message like this one comes when a run needs you.";
  if (!show({ id: crypto.randomUUID(), title: "Notifications work", body })) describe("unsupported");
});

describe();
