// The pointer, the fingers and the keyboard on the picture, handed to the tool in use.
// A tool may have `hover(place)` and `press(place)`. A press gives an action: {drag, release, cancel}, each optional.

import { loupeTool } from "./details.js";
import { current, workspace } from "./documents.js";
import { $, clamp, setProperties } from "./dom.js";
import { maskTool, resizeBrush } from "./mask.js";
import { pinTool, removeSelectedPin } from "./pins.js";
import { onChange } from "./updates.js";
import { fit, isZoomed, middle, moveCamera, placeAt, visible } from "./viewport.js";

const stage = $("#stage");
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const DIVIDER_REACH = 24;
const pointers = new Map(); // those that are down -> their points
let split = 0.35; // of the visible width
let cursor = null; // the point of the last pointer, or of the keyboard
let action, actedOn;

function setSplit(share) {
  split = clamp(share, 0, 1);
  setProperties(stage, { split });
}

function pan() {
  let last = cursor;
  return {
    drag() {
      moveCamera(last, cursor);
      last = cursor;
    },
  };
}

function compare() {
  const { left, width } = visible();
  if (isZoomed() && Math.abs(left + split * width - cursor.x) > DIVIDER_REACH) return pan();
  const follow = () => setSplit((cursor.x - left) / width);
  return { drag: follow, release: follow };
}

const TOOLS = { compare: { press: compare }, move: { press: pan }, loupe: loupeTool, mask: maskTool, pin: pinTool };

function moveCursor(point) {
  cursor = point;
  setProperties(stage, { x: `${point.x}px`, y: `${point.y}px` });
  TOOLS[workspace.tool].hover?.(placeAt(point));
  action?.drag?.(placeAt(point));
}

function begin(press = TOOLS[workspace.tool].press) {
  action = press?.(placeAt(cursor));
  actedOn = current().id;
}

function finish(how) {
  const finished = action;
  action = null;
  finished?.[how]?.(current() && placeAt(cursor));
}

// The pointer

function pointOf({ clientX, clientY }) {
  const { left, top } = stage.getBoundingClientRect();
  return { x: clientX - left, y: clientY - top };
}

function span() {
  const [one, other] = pointers.values();
  return {
    x: (one.x + other.x) / 2,
    y: (one.y + other.y) / 2,
    length: Math.hypot(one.x - other.x, one.y - other.y) || 1,
  };
}

stage.onpointerdown = (event) => {
  stage.setPointerCapture(event.pointerId);
  stage.classList.toggle("touched", event.pointerType === "touch");
  pointers.set(event.pointerId, pointOf(event));
  finish("cancel"); // A second finger makes a pinch of what the first began.
  if (pointers.size > 1) return;
  moveCursor(pointOf(event));
  begin(event.button ? pan : undefined);
};
stage.onpointermove = (event) => {
  if (!current()) return;
  const before = pointers.size > 1 && span();
  if (pointers.has(event.pointerId)) pointers.set(event.pointerId, pointOf(event));
  if (before) moveCamera(before, span(), span().length / before.length);
  else moveCursor(pointOf(event));
};
stage.onpointerup = stage.onpointercancel = (event) => {
  pointers.delete(event.pointerId);
  finish("release");
};
stage.oncontextmenu = (event) => event.preventDefault();
stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1); // A touchpad's pinch comes with Ctrl.
    moveCamera(pointOf(event), pointOf(event), Math.exp(-clamp(pixels, -150, 150) / 400));
    moveCursor(pointOf(event));
  },
  { passive: false },
);

// The keyboard

function step([across, down], share) {
  if (workspace.tool === "compare" && across) return setSplit(split + share * across);
  const { left, top, width, height } = visible();
  const wanted = { x: cursor.x + share * across * width, y: cursor.y + share * down * height };
  const pans = ["compare", "move"].includes(workspace.tool);
  const reached = pans ? cursor : { x: clamp(wanted.x, left, left + width), y: clamp(wanted.y, top, top + height) };
  moveCamera(wanted, reached); // At the edge of a zoomed view, the picture moves and the cursor stays.
  moveCursor(reached);
}

const KEYS = {
  " ": () => action || !["mask", "pin"].includes(workspace.tool) || begin(),
  "+": () => moveCamera(cursor, cursor, 1.5),
  "=": () => moveCamera(cursor, cursor, 1.5),
  "-": () => moveCamera(cursor, cursor, 1 / 1.5),
  0: fit,
  "[": () => resizeBrush(-1),
  "]": () => resizeBrush(1),
  Escape: () => finish("cancel"),
  Delete: () => workspace.tool === "pin" && removeSelectedPin(),
  Backspace: () => KEYS.Delete(),
};

stage.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in ARROWS || event.key in KEYS)) return;
  event.preventDefault();
  cursor ??= middle();
  if (event.key in ARROWS) step(ARROWS[event.key], event.shiftKey ? 0.1 : 0.02);
  else KEYS[event.key]();
};
stage.onkeyup = (event) => event.key === " " && !pointers.size && finish("release");
stage.onblur = () => pointers.size || finish("release");

onChange(() => {
  if (actedOn !== current()?.id) finish("cancel");
  if (current() && cursor) loupeTool.hover(placeAt(cursor));
});
setSplit(split);
