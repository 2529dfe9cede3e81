// The mask's brush, its options, and the veil that shows what has been painted.

import { setup } from "./client.js";
import { NO_MASK, current, edit, workspace } from "./documents.js";
import { $, $$, setProperties, setText } from "./dom.js";
import { ask } from "./orders.js";
import { files } from "./storage.js";
import { StrokeCanvas, extendStroke } from "./strokes.js";
import { hasMask, isProposed } from "./tasks.js";
import { onChange } from "./updates.js";
import { View } from "./view.js";
import { frame } from "./viewport.js";

const veil = new StrokeCanvas($("#veil"), false);
const [sizeSlider, softnessSlider] = [$("#brush-size"), $("#brush-softness")];
const RADII = [0.001, 0.25]; // shares of the longer side
const sizes = { restore: 40 }; // Where each tab left the slider. Cracks want a fine brush.
let loadedPicture, proposed, unfinished;

const isRestoring = () => workspace.task === "restore";
const softness = () => (isRestoring() ? 0 : softnessSlider.value / 100); // A pixel is either lost or intact.

const radius = () => RADII[0] * (RADII[1] / RADII[0]) ** (sizeSlider.value / sizeSlider.max);

// `id` names the painting, so that nothing has to compare its strokes.
export const editMask = (change, options) =>
  edit(({ mask }) => ({ mask: { ...mask, ...change(mask), id: crypto.randomUUID() } }), options);

const loaded = new View({
  isLocal: true,
  wanted: () => current()?.mask.loaded?.key,
  async load() {
    loadedPicture = await createImageBitmap(files.get(loaded.wanted()).small);
  },
});

const sensitivityOf = ({ controls }) =>
  controls.sensitivity ?? setup.controls.restore.find(({ name }) => name === "sensitivity").default;

const proposal = new View({
  wanted: () => current() && isProposed(current()) && `${current().id}/${sensitivityOf(current())}`,
  async load() {
    const doc = current();
    const { blob } = await ask(`proposal?sensitivity=${sensitivityOf(doc)}`, doc, {});
    proposed = { id: doc.id, picture: await createImageBitmap(blob) };
  },
});

// What the strokes are laid over. A proposal of another sensitivity stays, dimmed, until the next one comes.
function beneath(doc) {
  if (isProposed(doc)) return proposed?.id === doc.id ? proposed.picture : null;
  return loaded.isCurrent ? loadedPicture : null;
}

function hintOf(doc) {
  if (!isRestoring()) return doc.mask.onlyHere ? "onlyHereHint" : "notHereHint";
  return isProposed(doc) && !proposal.isCurrent && !proposal.isStuck ? "searching" : "lossesHint";
}

function showVeil() {
  const { id, photo, mask } = current();
  const strokes = unfinished?.id === id ? [...mask.strokes, unfinished.stroke] : mask.strokes;
  veil.draw(photo, strokes, beneath(current()));
}

function showBrush() {
  const { width, height } = frame();
  setProperties($("#stage"), {
    brush: `${2 * radius() * Math.max(width, height)}px`,
    softness: softness(),
  });
  const pixels = Math.max(Math.round(2 * radius() * Math.max(...current().photo.size)), 1);
  for (const [slider, text] of [
    [sizeSlider, `${pixels} px`],
    [softnessSlider, `${softnessSlider.value}%`],
  ]) {
    setText($("samp", slider.parentElement), text);
    slider.setAttribute("aria-valuetext", text);
    setProperties(slider, { filled: slider.value / slider.max });
  }
}

export const maskTool = {
  press({ x, y }) {
    const { id, photo } = current();
    const erases = $("[name=ink]:checked").value === "erase";
    const stroke = { radius: radius(), softness: softness(), erases, dabs: [x, y] };
    unfinished = { id, stroke };
    showVeil();
    return {
      drag(place) {
        extendStroke(stroke, place, photo.size);
        showVeil();
      },
      release() {
        unfinished = null;
        if (erases && !hasMask(current()) && !isProposed(current())) return;
        editMask(({ strokes }) => ({ strokes: [...strokes, stroke] }), { id });
      },
      cancel() {
        unfinished = null;
        if (current()) showVeil();
      },
    };
  },
};

export function resizeBrush(steps) {
  sizeSlider.value = +sizeSlider.value + 4 * steps;
  sizeSlider.oninput();
}

onChange(() => {
  const doc = current();
  if (!doc) return;
  $("[name=tool][value=mask]").parentElement.classList.toggle("in-use", hasMask(doc));
  if (workspace.tool !== "mask") return;
  for (const input of $$("[name=area]")) input.checked = (input.value === "onlyHere") === doc.mask.onlyHere;
  $("#mask-hint").dataset.word = hintOf(doc);
  $("#veil").classList.toggle("stale", isProposed(doc) && !proposal.isCurrent);
  sizeSlider.value = sizes[doc.task] ?? sizeSlider.defaultValue;
  $("#clear").disabled = $("#save-mask").disabled = !hasMask(doc);
  $("#mask-file").hidden = !doc.mask.loaded;
  setText($("#mask-file"), doc.mask.loaded?.name ?? "");
  showVeil();
  showBrush();
});

for (const input of $$("[name=area]")) {
  input.onchange = () => edit(({ mask }) => ({ mask: { ...mask, onlyHere: input.value === "onlyHere" } }));
}
sizeSlider.oninput = () => {
  sizes[workspace.task] = sizeSlider.value;
  showBrush();
};
softnessSlider.oninput = showBrush;
$("#clear").onclick = () => edit(({ mask }) => ({ mask: { ...NO_MASK, onlyHere: mask.onlyHere } }));
