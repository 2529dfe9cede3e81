// A full-size download, with its progress and a way to cancel it.

import { ask, call } from "./client.js";
import { $, saveAs } from "./dom.js";

let cancelled, running;
const discard = () => running && call(running, { method: "DELETE", keepalive: true });

function showRunning(isRunning) {
  const hadFocus = $("#saving").contains(document.activeElement);
  $("#running").hidden = !isRunning;
  $("#start").hidden = isRunning;
  $("progress").removeAttribute("value");
  if (hadFocus) $(isRunning ? "#cancel" : "#download").focus();
}

export async function download(order) {
  cancelled = false;
  showRunning(true);
  try {
    running = `downloads/${(await (await ask("downloads", order)).json()).key}`;
    for (;;) {
      const { done, progress } = await (await call(running)).json();
      if (cancelled) return await discard();
      if (done) return saveAs(`api/${running}/file`);
      if (progress) $("progress").value = progress;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  } finally {
    running = null;
    showRunning(false);
  }
}

$("#cancel").onclick = () => (cancelled = true);
addEventListener("pagehide", discard);
