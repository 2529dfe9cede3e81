// Saving the result, the mask, or the command with its files. Each is made from the document as it is at the click.

import { call, setup } from "./client.js";
import { current, edit } from "./documents.js";
import { $, setText, showList } from "./dom.js";
import { report, setNotes, warnings } from "./notes.js";
import { ask, isReady } from "./orders.js";
import { isPlacingPin } from "./pins.js";
import { changed, onChange, pause } from "./updates.js";
import { word } from "./words.js";

const POLLING_MILLISECONDS = 100;
const BLOB_MILLISECONDS = 600_000; // The browser may first ask where to save it.
let running = null; // the result's download: {path, isCancelled}

const discard = (path) => call(path, { method: "DELETE", keepalive: true }).catch(() => {});

// A link to the server would need the secret in it, and systems note a download's address beside the file.
function saveAs(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), BLOB_MILLISECONDS);
}

async function download(part, state = {}) {
  const doc = current();
  setNotes(`download/${part}`);
  try {
    const { key, name } = await (await ask(`downloads?part=${part}`, doc)).json();
    state.path = `downloads/${key}`;
    for (;;) {
      const { done, progress, notes } = await (await call(state.path)).json();
      const file = done && !state.isCancelled && (await call(`${state.path}/file`));
      if (state.isCancelled) return;
      if (file) {
        setNotes(`download/${part}`, warnings(notes), () => current() === doc);
        return saveAs(file.blob, name);
      }
      if (progress && state === running) $("progress").value = progress;
      await pause(POLLING_MILLISECONDS);
    }
  } catch (error) {
    const about = { action: "download", name: doc.photo.name, ...(error.isConnection && { word: "notSaved" }) };
    if (!state.isCancelled) report(`download/${part}`, error, about, () => error.isConnection || current() === doc);
  } finally {
    if (state.path) discard(state.path);
  }
}

function setRunning(state) {
  const hadFocus = $("#saving").contains(document.activeElement);
  running = state;
  $("progress").removeAttribute("value");
  changed();
  if (hadFocus) $(running ? "#cancel" : "#download").focus();
}

// What the chosen format would not keep of the photo.
function lossesOf({ format, photo }) {
  if (format === "svg") return ["onlyCurves"];
  const holds = setup.holds[format];
  return holds
    ? [photo.alpha && !holds.alpha && "losesAlpha", photo.bits > holds.bits && "losesDepth"].filter(Boolean)
    : [];
}

onChange(() => {
  const doc = current();
  $("#running").hidden = !running;
  $("#start").hidden = Boolean(running);
  if (!doc) return;
  $("#download").disabled = $("#save-archive").disabled = !isReady(doc) || isPlacingPin();
  showList(
    $("#format"),
    setup.formats[doc.task],
    String,
    (ending) => new Option("", ending),
    (option, ending) => setText(option, word(ending)),
  );
  $("#format").value = doc.format;
  setText(
    $("#losses"),
    lossesOf(doc)
      .map((loss) => word(loss))
      .join(" "),
  );
  $("#stage").classList.toggle("on-white", lossesOf(doc).includes("losesAlpha"));
});

$("#download").onclick = async () => {
  const state = {};
  setRunning(state);
  await download("result", state);
  if (running === state) setRunning(null);
};
$("#cancel").onclick = () => {
  running.isCancelled = true;
  setRunning(null);
};
$("#save-mask").onclick = () => download("mask");
$("#save-archive").onclick = () => download("archive");
$("#format").onchange = ({ target }) => edit(() => ({ format: target.value }));
addEventListener("pagehide", () => running?.path && discard(running.path));
