// Where the picture lies on the stage, as it is zoomed and panned. Points are pixels of the stage, and places are shares
// of the picture's sides.

import { current } from "./documents.js";
import { $, clamp, setProperties } from "./dom.js";
import { resultSize } from "./preview.js";
import { changed, onChange } from "./updates.js";

const stage = $("#stage");
const MOST_MAGNIFICATION = 8; // screen pixels for one of the result's
const LEAST_SIDE = 24;
const cameras = new Map(); // a document's id -> {zoom, x, y}, which is the place in the middle of the stage
let room = { width: 1, height: 1 };

function camera() {
  const { id } = current();
  if (!cameras.has(id)) cameras.set(id, { zoom: 1, x: 0.5, y: 0.5 });
  return cameras.get(id);
}

function fittedSize() {
  const [width, height] = current().photo.size;
  const scale = Math.min(room.width / width, room.height / height);
  return [width, height].map((side) => Math.max(side * scale, LEAST_SIDE));
}

// The whole picture. It is centred along a side that fits, and leaves no gap along one that does not.
export function frame() {
  const { zoom, x, y } = camera();
  const [width, height] = fittedSize().map((side) => side * zoom);
  const start = (side, space, at) =>
    side < space ? (space - side) / 2 : clamp(space / 2 - at * side, space - side, 0);
  return { left: start(width, room.width, x), top: start(height, room.height, y), width, height };
}

// The part of it that can be seen.
export function visible() {
  const { left, top, width, height } = frame();
  return {
    left: Math.max(left, 0),
    top: Math.max(top, 0),
    width: Math.min(width, room.width),
    height: Math.min(height, room.height),
  };
}

export const isZoomed = () => camera().zoom > 1;
export const middle = () => ({ x: room.width / 2, y: room.height / 2 });
export const isInside = ({ x, y }) => Math.min(x, y) >= 0 && Math.max(x, y) <= 1;

export function placeAt({ x, y }) {
  const { left, top, width, height } = frame();
  return { x: (x - left) / width, y: (y - top) / height };
}

export function pointAt({ x, y }) {
  const { left, top, width, height } = frame();
  return { x: left + x * width, y: top + y * height };
}

// What lies at the point `from` comes to lie at `to`.
export function moveCamera(from, to = from, factor = 1) {
  const place = placeAt(from);
  const most = Math.max((MOST_MAGNIFICATION * resultSize()[0]) / fittedSize()[0], 4);
  camera().zoom = clamp(camera().zoom * factor, 1, most);
  const { width, height } = frame();
  Object.assign(camera(), { x: place.x + (middle().x - to.x) / width, y: place.y + (middle().y - to.y) / height });
  changed();
}

export const fit = () => moveCamera(middle(), middle(), 0);

export function setBox(element, box) {
  for (const side of ["left", "top", "width", "height"]) element.style[side] = `${box[side]}px`;
}

onChange(() => {
  if (!current()) return;
  setBox($("#frame"), frame());
  setBox($("#window"), visible());
  setProperties(stage, { hidden: `${visible().left - frame().left}px`, visible: `${visible().width}px` });
  stage.classList.toggle("zoomed", isZoomed());
  $("#fit").textContent = `${Math.round((100 * frame().width * devicePixelRatio) / resultSize()[0])}%`;
  $("#zoom-out").disabled = !isZoomed();
});

// A note that appears takes room from the stage, and must not move the picture under a stroke.
let isPressed = false;
function measure() {
  if (isPressed || !stage.clientWidth) return;
  room = stage.getBoundingClientRect();
  changed();
}
new ResizeObserver(measure).observe(stage);
stage.addEventListener("gotpointercapture", () => (isPressed = true));
stage.addEventListener("lostpointercapture", () => {
  isPressed = false;
  measure();
});

$("#zoom-in").onclick = () => moveCamera(middle(), middle(), 1.5);
$("#zoom-out").onclick = () => moveCamera(middle(), middle(), 1 / 1.5);
$("#fit").onclick = fit;
