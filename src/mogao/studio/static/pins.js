// Pins, as markers on the picture and as rows beside it. A pin is {id, x, y, now, was}.

import { isConnected, whenConnected } from "./client.js";
import { current, edit, endGesture, setWorkspace } from "./documents.js";
import { $, $$, clamp, fromTemplate, setProperties, setText, setValue, showList } from "./dom.js";
import { report, setNotes } from "./notes.js";
import { ask } from "./orders.js";
import { busyWith, changed, latestWins, onChange } from "./updates.js";
import { isInside, pointAt } from "./viewport.js";

const REACH = 18; // pixels from a marker, within which a press takes hold of it
const LEAST_DRAG = 4;
const placing = new Set(); // new pins whose colour the server has yet to tell
let selected;

export const isPlacingPin = () => placing.size > 0;

const colorAt = async (doc, { x, y }) => (await ask(`color?${new URLSearchParams({ x, y })}`, doc, {})).json();
const editPin = (id, change, options) =>
  edit(({ pins }) => ({ pins: pins.map((pin) => (pin.id === id ? { ...pin, ...change } : pin)) }), options);
const removePin = (id) => edit(({ pins }) => ({ pins: pins.filter((pin) => pin.id !== id) }));
export const removeSelectedPin = () => removePin(selected);

function distance(one, other) {
  const [from, to] = [pointAt(one), pointAt(other)];
  return Math.hypot(from.x - to.x, from.y - to.y);
}

const pinNear = (place) =>
  current()
    .pins.filter((pin) => distance(pin, place) <= REACH)
    .sort((a, b) => distance(a, place) - distance(b, place))[0];

function selectPin(id) {
  selected = id;
  changed();
  $("#pins .selected")?.scrollIntoView({ block: "nearest" });
}

const showProbe = latestWins(async (doc, place) => {
  const color = isInside(place) && isConnected() && (await colorAt(doc, place).catch(() => null));
  $("#probe").hidden = !color;
  $("#probe").pictureId = doc.id;
  setText($("#probe"), color || "");
  setProperties($("#probe"), { now: color });
});

function addPin(doc, { x, y }) {
  const pin = { id: crypto.randomUUID(), x, y, pictureId: doc.id };
  placing.add(pin);
  setNotes("pin");
  $("#stage").classList.add("over-pin");
  selectPin(pin.id);
  busyWith(settlePin(doc, pin));
}

// While the server is away, the pin waits for it.
async function settlePin(doc, pin) {
  const { x, y } = pin;
  try {
    const now = await colorAt(doc, pin);
    edit(({ pins }) => ({ pins: [...pins, { id: pin.id, x, y, now, was: now }] }), { id: doc.id });
  } catch (error) {
    if (error.isConnection) return void whenConnected().then(() => busyWith(settlePin(doc, pin)));
    report("pin", error, { action: "pin" }, () => current() === doc);
  }
  placing.delete(pin);
  selectPin(selected);
}

function dragPin(doc, pin, start) {
  const move = latestWins(async (place) => {
    const now = await colorAt(doc, place).catch(() => null); // Where no colour can be had, the pin stays behind.
    if (now)
      editPin(pin.id, { ...place, now, was: pin.was === pin.now ? now : pin.was }, { id: doc.id, during: start });
  });
  let moved;
  const release = () => moved?.then(endGesture);
  return {
    drag(place) {
      if (!moved && distance(place, start) < LEAST_DRAG) return;
      moved = busyWith(move({ x: clamp(pin.x + place.x - start.x, 0, 1), y: clamp(pin.y + place.y - start.y, 0, 1) }));
    },
    release,
    cancel: release,
  };
}

export const pinTool = {
  hover(place) {
    const isOverPin = Boolean(pinNear(place));
    $("#stage").classList.toggle("over-pin", isOverPin);
    if (!isOverPin) showProbe(current(), place);
  },
  press(start) {
    const [doc, pin] = [current(), pinNear(start)];
    if (!pin) return { release: (place) => isInside(place) && addPin(doc, place) };
    selectPin(pin.id);
    return dragPin(doc, pin, start);
  },
};

function createRow({ id }) {
  const row = fromTemplate("pin");
  for (const input of $$("input", row)) {
    input.oninput = () => {
      const digits = input.value
        .trim()
        .toLowerCase()
        .match(/^#?([0-9a-f]{6})$/)?.[1];
      if (digits) editPin(id, { [input.name]: `#${digits}` }, { during: input });
    };
  }
  row.addEventListener("focusin", () => {
    selected = id;
    setWorkspace({ tool: "pin" });
  });
  $("button", row).onclick = () => removePin(id);
  return row;
}

function showPin(element, { id, now = "#888888", was = now }, index) {
  element.classList.toggle("selected", id === selected);
  setProperties(element, { now, was });
  setText($("b", element), String(index + 1));
}

onChange(() => {
  const doc = current();
  if (!doc) return;
  const idOf = ({ id }) => id;
  if ($("#probe").pictureId !== doc.id) $("#probe").hidden = true;
  showList($("#pins"), doc.pins, idOf, createRow, (row, pin, index) => {
    showPin(row, pin, index);
    for (const input of $$("input", row)) setValue(input, pin[input.name]);
  });
  const awaited = [...placing].filter(
    ({ id, pictureId }) => pictureId === doc.id && !doc.pins.some((pin) => pin.id === id),
  );
  showList(
    $("#markers"),
    [...doc.pins, ...awaited],
    idOf,
    () => fromTemplate("marker"),
    (marker, pin, index) => {
      showPin(marker, pin, index);
      setProperties(marker, { across: pin.x, down: pin.y });
      setText($("code", marker), pin.now ? `${pin.now} → ${pin.was}` : "…");
    },
  );
});
