// The page around the picture: its tabs, its tools, undo and redo. Every other part draws itself on each change.

import { setup } from "./client.js";
import "./controls.js";
import { current, moveInHistory, nextToMove, setWorkspace, workspace } from "./documents.js";
import { $, $$, setText } from "./dom.js";
import "./download.js";
import { report } from "./notes.js";
import { isReady } from "./orders.js";
import { aboutLatest, resultSize } from "./preview.js";
import { showShelf } from "./shelf.js";
import "./stage.js";
import { forgetEverything } from "./storage.js";
import { TASKS } from "./tasks.js";
import { busyWith, changed, onChange, pause } from "./updates.js";
import { styleDescription, styleName, translate, word } from "./words.js";

function headingOf(doc) {
  if (TASKS[doc.task].shelf !== "style") return [word(doc.task), word(`${doc.task}${isReady(doc) ? "About" : "Needs"}`)];
  const own = doc.shelf.find(({ key }) => key === doc.style);
  return own
    ? [own.name, word("ownDescription")]
    : [styleName(doc.style), styleDescription(doc.style, setup.styles[doc.style])];
}

function sizeText() {
  const [size, { dpi }] = [resultSize(), aboutLatest()];
  const printed = dpi ? ` · ${size.map((side) => Math.round((25.4 * side) / dpi)).join(" × ")} mm` : "";
  return size.join(" × ") + printed;
}

onChange(() => {
  const [doc, { task, tool }] = [current(), workspace];
  Object.assign(document.body.dataset, { task, tool, state: doc ? "open" : "empty" });
  for (const button of $$("[role=tab]")) button.setAttribute("aria-selected", button.value === task);
  for (const input of $$("[name=tool]")) {
    input.checked = input.value === tool;
    input.parentElement.hidden = !TASKS[task].tools.includes(input.value);
  }
  $("#hint").dataset.word = `${tool}Hint`;
  $("#undo").disabled = !nextToMove(-1);
  $("#redo").disabled = !nextToMove(1);
  if (doc) {
    const [heading, description] = headingOf(doc);
    setText($("#heading"), heading);
    setText($("#description"), description ?? "");
    setText($("#pixels"), sizeText());
    showShelf(doc);
  }
  translate();
});

function move(direction) {
  if (document.activeElement.matches("[type=text], [type=number]")) document.activeElement.blur();
  moveInHistory(direction);
}

addEventListener("keydown", (event) => {
  const letter = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() : { KeyZ: "z", KeyY: "y" }[event.code];
  if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(letter) || $("dialog").open) return;
  event.preventDefault();
  move(letter === "y" || event.shiftKey ? 1 : -1);
});
$("#undo").onclick = () => move(-1);
$("#redo").onclick = () => move(1);

for (const button of $$("[role=tab]")) {
  button.onclick = () => setWorkspace({ task: button.value, tool: TASKS[button.value].tools[0] });
  button.onkeydown = ({ key }) =>
    ({ ArrowLeft: button.previousElementSibling, ArrowRight: button.nextElementSibling })[key]?.focus();
}
for (const input of $$("[name=tool]")) {
  input.onchange = () => {
    setWorkspace({ tool: input.value });
    $("#panel").scrollTop = $("aside").scrollTop = 0; // A tool's options are at the top.
  };
}
for (const button of $$(".forget")) button.onclick = () => $("dialog").showModal();
$("#forget").onclick = forgetEverything;
$("#copy").onclick = async () => {
  await navigator.clipboard.writeText($("#command").textContent);
  $("#copy").dataset.word = "copied";
  translate();
  await pause(1500);
  $("#copy").dataset.word = "copy";
  translate();
};

addEventListener("focusout", () => setTimeout(changed)); // A field that was left half typed shows the document again.
addEventListener("resize", changed);
addEventListener("unhandledrejection", ({ reason }) => reason.isConnection || report("unexpected", reason, {}));
busyWith(changed());
