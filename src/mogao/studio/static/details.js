// Pixels from the full-size picture: the loupe, and the part that is zoomed in on. Each is blank while out of date.

import { current, workspace } from "./documents.js";
import { $, clamp, drawBlob, setProperties } from "./dom.js";
import { ask, isReady, pixelsKey } from "./orders.js";
import { preview, resultSize } from "./preview.js";
import { onChange, pause } from "./updates.js";
import { View } from "./view.js";
import { frame, isZoomed, placeAt, visible } from "./viewport.js";

const SETTLING_MILLISECONDS = 250; // The whole picture is painted for each change, so a zoomed view waits for a rest.
const originalKey = (doc) => doc.photo.key;
const resultKey = (doc) => (isReady(doc) ? pixelsKey(doc) : originalKey(doc));

// `part` gives {left, top, width, height, shrink} in pixels of a picture of the size that it is given, or nothing.
function detailView(canvas, { isOriginal = false, part, place, delay = 0 }) {
  const keyOf = isOriginal ? originalKey : resultKey;
  const size = () => (isOriginal ? current().photo.size : resultSize());
  let depicted;
  const view = new View({
    wanted() {
      const box = current() && (isOriginal || preview.isCurrent) && part(size());
      return box && keyOf(current()) + JSON.stringify(box);
    },
    async load() {
      const key = view.wanted();
      if (delay) await pause(delay);
      if (key !== view.wanted()) return false;
      const [doc, whole, box] = [current(), size(), part(size())];
      const original = keyOf(doc) === originalKey(doc);
      const { blob } = await ask(`detail?${new URLSearchParams({ ...box, original })}`, doc, original && {});
      await drawBlob(canvas, blob);
      depicted = keyOf(doc);
      place(canvas, box, whole);
    },
  });
  onChange(() => (canvas.hidden = !current() || depicted !== keyOf(current()) || !part(size())));
  return view;
}

function zoomedPart([width, height]) {
  const onScreen = frame().width * devicePixelRatio;
  if (!isZoomed() || $("#before").width >= Math.min(onScreen, width)) return null;
  const box = visible();
  const [first, last] = [0, 1].map((far) => placeAt({ x: box.left + far * box.width, y: box.top + far * box.height }));
  const [left, top] = [Math.max(Math.floor(first.x * width), 0), Math.max(Math.floor(first.y * height), 0)];
  const [right, bottom] = [Math.min(Math.ceil(last.x * width), width), Math.min(Math.ceil(last.y * height), height)];
  return { left, top, width: right - left, height: bottom - top, shrink: Math.max(Math.floor(width / onScreen), 1) };
}

function layOnPicture({ style }, box, [width, height]) {
  const shares = {
    left: box.left / width,
    top: box.top / height,
    width: box.width / width,
    height: box.height / height,
  };
  for (const [side, share] of Object.entries(shares)) style[side] = `${100 * share}%`;
}

const showsOriginal = ({ task, tool } = workspace) => tool === "compare" || (task === "restore" && tool === "mask");
const zoomed = { place: layOnPicture, delay: SETTLING_MILLISECONDS };
detailView($("#after-detail"), { ...zoomed, part: zoomedPart });
detailView($("#before-detail"), {
  ...zoomed,
  isOriginal: true,
  part: (size) => showsOriginal() && zoomedPart(size),
});

let looked = { x: 0.5, y: 0.5 };
const loupeSide = () => Math.min(280, 0.48 * $("#stage").clientWidth, 0.8 * $("#stage").clientHeight);

const loupe = detailView($("#loupe canvas"), {
  part(size) {
    if (workspace.tool !== "loupe") return null;
    const side = Math.max(Math.round(loupeSide() * devicePixelRatio), 1);
    const [width, height] = size.map((length) => Math.min(side, length));
    const start = (at, length, whole) => clamp(Math.round(at * whole - length / 2), 0, whole - length);
    return { left: start(looked.x, width, size[0]), top: start(looked.y, height, size[1]), width, height };
  },
  place: (canvas, { width }) => setProperties(canvas, { width: `${width / devicePixelRatio}px` }),
});

const markLoupe = () => $("#loupe canvas").classList.toggle("stale", !loupe.isCurrent);
onChange(() => {
  if (workspace.tool === "loupe") setProperties($("#loupe"), { half: `${loupeSide() / 2}px` });
  markLoupe();
});

export const loupeTool = {
  hover(place) {
    looked = place;
    loupe.update();
    markLoupe();
  },
};
