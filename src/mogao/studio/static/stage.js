// The picture, and the tools that work on it with a pointer or the keyboard. Places are shares of its sides.

import { $, $$, draw } from "./dom.js";

const [frame, before, after, veil] = ["#frame", "#before", "#after", "#veil"].map((id) => $(id));
const pen = veil.getContext("2d", { willReadFrequently: true });
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const place = { x: 0.5, y: 0.5 };
export const tool = () => $("[name=tool]:checked").value;
const emit = (name, detail) => frame.dispatchEvent(new CustomEvent(name, { detail }));
let pressed = false;

// `covered` is the mask so far, opaque where the picture is protected.
export function showPicture(original, covered) {
  draw(before, original);
  draw(after, original);
  Object.assign(veil, { width: original.width, height: original.height });
  if (covered) pen.putImageData(covered, 0, 0);
  frame.style.setProperty("--shape", original.width / original.height);
}

export function loupeSide() {
  return Math.min(Math.round($("#loupe").offsetWidth * devicePixelRatio), 1024);
}

export function showInLoupe(pixels) {
  const canvas = $("#loupe canvas");
  draw(canvas, pixels);
  canvas.style.width = `${pixels.width / devicePixelRatio}px`;
}

// White is changed and black is left alone, as --mask wants.
export function maskAsPng() {
  const flat = new OffscreenCanvas(veil.width, veil.height);
  const context = flat.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, veil.width, veil.height);
  context.drawImage(veil, 0, 0);
  return flat.convertToBlob();
}

function moveTo(x, y) {
  const from = { ...place };
  [place.x, place.y] = [x, y].map((share) => Math.min(Math.max(share, 0), 1));
  frame.style.setProperty("--x", place.x);
  frame.style.setProperty("--y", place.y);
  if (tool() === "loupe") emit("look");
  if (pressed) act(from);
}

function act(from) {
  if (tool() === "compare") frame.style.setProperty("--split", place.x);
  if (tool() !== "mask") return;
  pen.globalCompositeOperation = $("[name=ink]:checked").value === "keep" ? "source-over" : "destination-out";
  Object.assign(pen, { lineCap: "round", lineWidth: ($("#radius").value / 50) * veil.width });
  pen.beginPath();
  pen.moveTo(from.x * veil.width - 0.01, from.y * veil.height); // A line of no length would leave no dot.
  pen.lineTo(place.x * veil.width, place.y * veil.height);
  pen.stroke();
}

function press() {
  pressed = true;
  act(place);
}

function release() {
  if (pressed && tool() === "mask") maskChanged();
  if (pressed && tool() === "pin") {
    const at = [place.x * (before.width - 1), place.y * (before.height - 1)];
    const rgb = [...before.getContext("2d").getImageData(...at, 1, 1).data.slice(0, 3)];
    emit("pick", rgb.map((level) => level.toString(16).padStart(2, "0")).join(""));
  }
  pressed = false;
}

function maskChanged() {
  const covered = pen.getImageData(0, 0, veil.width, veil.height);
  emit("mask", new Uint32Array(covered.data.buffer).some(Boolean) ? covered : null);
}

function follow(event) {
  const box = frame.getBoundingClientRect();
  moveTo((event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height);
}

frame.onpointerdown = (event) => {
  if (event.button) return;
  frame.setPointerCapture(event.pointerId);
  follow(event);
  press();
};
frame.onpointermove = follow;
frame.onpointerup = frame.onpointercancel = release;
frame.onblur = () => (pressed = false);
frame.addEventListener("keyup", (event) => event.key === " " && release());
frame.onkeydown = (event) => {
  const step = event.shiftKey ? 0.1 : 0.02;
  if (event.key === " ") {
    press();
  } else if (event.key in ARROWS) {
    const [across, down] = ARROWS[event.key];
    if (tool() === "compare") place.x = +getComputedStyle(frame).getPropertyValue("--split");
    moveTo(place.x + step * across, place.y + step * down);
    if (tool() === "compare") act();
  } else {
    return;
  }
  event.preventDefault();
};

$("#radius").oninput = (event) => frame.style.setProperty("--radius", event.target.value / 100);
for (const button of $$("#invert, #clear")) {
  button.onclick = () => {
    pen.globalCompositeOperation = button.id === "invert" ? "xor" : "destination-out";
    pen.fillRect(0, 0, veil.width, veil.height);
    maskChanged();
  };
}
