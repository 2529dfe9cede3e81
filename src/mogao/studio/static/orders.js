// The one way from a document to the server. The preview, the loupe, the download and the command all take it.

import { post, setup, upload } from "./client.js";
import { files, filesOf } from "./storage.js";
import { StrokeCanvas } from "./strokes.js";
import { TASKS, hasMask } from "./tasks.js";

export const isReady = (doc) => Boolean(doc && TASKS[doc.task].isReady(doc));
export const controlsOf = (doc) => ({ ...doc.controls, ...TASKS[doc.task].fixed(doc) });

function choices(doc) {
  const known = setup.controls[doc.task].map(({ name }) => name); // A document may be from another version.
  const controls = Object.fromEntries(Object.entries(controlsOf(doc)).filter(([name]) => known.includes(name)));
  return { task: doc.task, photo: doc.photo.key, controls, ...TASKS[doc.task].order(doc) };
}

// Documents with one key give the same pixels.
export const pixelsKey = (doc) => JSON.stringify([choices(doc), hasMask(doc) && [doc.mask.id, doc.mask.onlyHere]]);

const layer = new StrokeCanvas(document.createElement("canvas"), true);
let latest = {};

function strokesFile({ photo, mask }) {
  if (latest.id !== mask.id) {
    layer.draw(photo, mask.strokes);
    const query = { name: "strokes.png", role: "strokes" };
    const file = new Promise((resolve) => layer.canvas.toBlob(resolve)).then(async (blob) => ({
      blob,
      query,
      ...(await upload(blob, query)),
    }));
    file.catch(() => (latest = {}));
    latest = { id: mask.id, file };
  }
  return latest.file;
}

// `order` stands in for the document's own, where only some of its files matter.
export async function ask(path, doc, order) {
  const sources = new Map(filesOf(doc).map(({ key }) => [key, files.get(key)]));
  if (order) return post(path, { photo: doc.photo.key, ...order }, sources);
  const strokes = doc.mask.strokes.length ? await strokesFile(doc) : null;
  if (strokes) sources.set(strokes.key, strokes);
  const mask = { loaded: doc.mask.loaded?.key, strokes: strokes?.key, inverted: !doc.mask.onlyHere };
  return post(path, { ...choices(doc), mask, format: doc.format }, sources);
}
