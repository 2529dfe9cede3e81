// The original, the preview and the command.

import { current } from "./documents.js";
import { $, draw, drawBlob } from "./dom.js";
import { setNotes, warnings } from "./notes.js";
import { ask, isReady, pixelsKey } from "./orders.js";
import { files, filesOf } from "./storage.js";
import { onChange } from "./updates.js";
import { View } from "./view.js";

const [before, after] = [$("#before"), $("#after")];
let about = null; // {command, needsArchive, size, notes, dpi, own} of the latest preview of this picture

const original = new View({
  isLocal: true,
  wanted: () => current()?.id,
  async load() {
    original.shown = preview.shown = about = null;
    await drawBlob(before, files.get(current().photo.key).small);
    draw(after, before);
  },
});

export const preview = new View({
  wanted: () => original.isCurrent && pixelsKey(current()) + current().format,
  async load() {
    const doc = current();
    const response = isReady(doc) ? await ask("preview", doc) : null;
    const picture = await createImageBitmap(response?.blob ?? before);
    if (original.shown !== doc.id) return false;
    draw(after, picture);
    picture.close();
    about = response && JSON.parse(decodeURIComponent(response.headers.get("Mogao-About")));
  },
});

// What the server said of the result, while that is still true of the document.
export const aboutResult = () => (preview.isCurrent ? about : null);
export const aboutLatest = () => (original.isCurrent && about) || {};
export const resultSize = () => aboutLatest().size ?? current().photo.size;

function showCommand() {
  const command = aboutLatest().command ?? "";
  if ($("#command").textContent !== command) {
    const words = command.split(/(?<= )/).filter(Boolean); // Each is a box, so that a line does not break at a hyphen.
    $("#command").replaceChildren(
      ...words.map((textContent) => Object.assign(document.createElement("span"), { textContent })),
    );
  }
  $("#command").classList.toggle("stale", !preview.isCurrent);
  $("#copy").disabled = !aboutResult();
  $("#command-hint").dataset.word = about?.needsArchive ? "needsArchive" : "runBeside";
}

onChange(() => {
  const doc = current();
  $("#frame").classList.toggle("blank", !original.isCurrent);
  after.classList.toggle("stale", isReady(doc) && !preview.isCurrent);
  showCommand();
  setNotes("files", doc ? filesOf(doc).flatMap(({ notes, name }) => warnings(notes, name)) : []);
  // While the next preview is made these stay, or they would blink at each move of a slider.
  setNotes("result", warnings((original.isCurrent && !preview.isStuck && about?.notes) || []));
});
