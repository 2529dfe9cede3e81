// What has been chosen on each tab, and keeping the page in step with it.

import { ask, decode, latestWins, setup, smallCopy, upload } from "./client.js";
import { $, $$, draw, fromTemplate, saveAs, tell } from "./dom.js";
import { download } from "./download.js";
import { showSliders } from "./sliders.js";
import * as stage from "./stage.js";
import { styleDescription, styleName, switchLanguage, translate, word } from "./words.js";

const FORMATS = { stylize: ["jpg", "png", "tif", "webp"], recolor: ["tif", "png", "jpg", "html", "cube"] };
const OWN_STYLES = 4;
const REFERENCES = 8;

// `order` is what the server is sent. `original` and `covered` are the stage's picture and mask.
const newTab = (task, more) => ({
  order: { task, controls: { ...setup.defaults[task] }, format: FORMATS[task][0], ...more },
});
const tabs = {
  stylize: newTab("stylize", { style: setup.style }),
  recolor: newTab("recolor", { references: [], pins: [] }),
};
let tab = tabs.stylize;
const isReady = ({ photo, style, references, pins }) => Boolean(photo && (style || references.length || pins.length));

// Previews

let pending = 0;
async function busyWith(work) {
  $("#desk").ariaBusy = ++pending > 0;
  try {
    await work;
  } finally {
    $("#desk").ariaBusy = --pending > 0;
  }
}

const updatePreview = latestWins(async () => {
  const { order, original } = tab;
  if (!isReady(order)) {
    $("#command").textContent = "";
    return original && draw($("#after"), original);
  }
  const response = await ask("preview", order);
  const picture = await decode(response);
  if (original !== tab.original) return;
  const { command, size, notes } = JSON.parse(decodeURIComponent(response.headers.get("Mogao-About")));
  draw($("#after"), picture);
  picture.close();
  const words = command.split(/(?<= )/); // Each is a box, so that a line does not break at a hyphen.
  $("#command").replaceChildren(...words.map((textContent) => Object.assign(document.createElement("span"), { textContent })));
  $("#pixels").textContent = size.join(" × ");
  if (notes.length || $("#message").className === "failed") tell(notes.join("; "));
});

const updateLoupe = latestWins(async () => {
  if (stage.tool() !== "loupe" || !isReady(tab.order)) return;
  const query = new URLSearchParams({ ...stage.place, side: stage.loupeSide() });
  stage.showInLoupe(await decode(await ask(`loupe?${query}`, tab.order)));
});

const updateThumbnails = latestWins(async () => {
  const { photo } = tabs.stylize.order;
  for (const card of $$("#styles .card").filter((one) => one.photo !== photo)) {
    if (photo !== tabs.stylize.order.photo) return;
    draw($("canvas", card), await decode(await ask("thumbnail", { photo, style: card.choice })));
    card.photo = photo;
  }
});

const refresh = () => busyWith(updatePreview().then(updateLoupe));

function changed() {
  describe();
  return refresh();
}

// The page

function describe() {
  const { task, photo, mask, style } = tab.order;
  if (task === "recolor") {
    $("#heading").textContent = word("recolor");
    $("#description").textContent = word(photo && !isReady(tab.order) ? "needsReference" : "hypothesis");
  } else {
    $("#heading").textContent = style.file?.name ?? styleName(style);
    $("#description").textContent = style.file ? word("ownDescription") : styleDescription(style, setup.styles[style]);
  }
  $("#hint").textContent = word(`${stage.tool()}Hint`);
  document.body.dataset.tool = stage.tool();
  $("#download").disabled = $("#copy").disabled = !isReady(tab.order);
  $("#save-mask").hidden = !mask;
  translate();
}

function showTab() {
  const { task, photo, controls, format } = tab.order;
  document.body.dataset.task = task;
  document.body.classList.toggle("empty", !photo);
  for (const button of $$("[role=tab]")) button.ariaSelected = button.value === task;
  if (photo) {
    stage.showPicture(tab.original, tab.covered);
    $("#name").textContent = photo.file.name;
    $("#pixels").textContent = photo.size.join(" × ");
    showControls(controls);
  }
  $("#format").replaceChildren(...FORMATS[task].map((ending) => new Option("", ending, false, ending === format)));
  for (const option of $("#format").options) option.dataset.word = option.value;
  return changed();
}

function showControls(controls) {
  tab.order.controls = controls;
  showSliders(controls, Math.max(...tab.order.photo.size), refresh);
}

function addStyle(style) {
  const card = Object.assign(fromTemplate("card"), { choice: style });
  if (style.file) $("bdi", card).textContent = style.file.name;
  else $("bdi", card).dataset.style = style;
  $("input", card).checked = style === tabs.stylize.order.style;
  $("input", card).onchange = () => {
    tabs.stylize.order.style = style;
    changed();
  };
  $("#styles").append(card);
  return card;
}

// Pictures that come in

async function receive(file, isStyle) {
  const picture = await upload(file, isStyle);
  tell(picture.notes.join("; "));
  return picture;
}

async function openPhoto(file, size = null) {
  const target = tab;
  target.awaited = file;
  const photo = await receive(file);
  const original = await smallCopy(photo);
  if (target.awaited !== file) return;
  Object.assign(target, { original, covered: null });
  Object.assign(target.order, { photo, mask: null });
  if (target === tabs.stylize) target.order.controls.size = size;
  await showTab();
  await updateThumbnails();
}

async function openSample() {
  await openPhoto(new File([await (await fetch("sample.jpg")).blob()], "china.jpg"), 2048);
}

async function openStyle(file) {
  const style = await receive(file, true);
  const { order } = tabs.stylize;
  await ask("thumbnail", { photo: order.photo, style }); // Not every file can be a style.
  order.style = style;
  $$("#styles .card").filter((card) => card.choice.file).at(-OWN_STYLES)?.remove();
  addStyle(style).scrollIntoView({ block: "nearest" });
  await changed();
  await updateThumbnails();
}

async function openReference(file) {
  const reference = await receive(file);
  const { references } = tabs.recolor.order;
  const card = fromTemplate("reference");
  draw($("canvas", card), await smallCopy(reference));
  $("bdi", card).textContent = file.name;
  $("button", card).onclick = () => {
    references.splice(references.indexOf(reference), 1);
    card.remove();
    changed();
  };
  if (references.push(reference) > REFERENCES) $("#references button").click();
  $("#references").append(card);
  await changed();
}

function open(files, where) {
  if (!files.length) return;
  const opener = where !== "shelf" ? openPhoto : tab === tabs.stylize ? openStyle : openReference;
  const taken = [...files].slice(0, opener === openReference ? REFERENCES : 1);
  return busyWith(Promise.all(taken.map((file) => opener(file))));
}

function addPin(color) {
  const { order } = tabs.recolor;
  const row = fromTemplate("pin");
  const read = () => {
    order.pins = $$("#pins li").map((one) => $$("input", one).map((input) => input.value.slice(1)).join("="));
    changed();
  };
  for (const input of $$("input", row)) Object.assign(input, { value: `#${color}`, oninput: read });
  $("button", row).onclick = () => {
    row.remove();
    read();
  };
  $("#pins").append(row);
  read();
  $$("input", row)[1].focus();
}

async function setMask(covered) {
  const target = Object.assign(tab, { covered });
  // The browser would save other signs under another name than the command has.
  const stem = target.order.photo.file.name.replace(/\.[^.]*$/, "").match(/[\p{L}\p{N}_]+/gu) ?? [];
  const name = [...stem.slice(0, 4), "mask.png"].join("-");
  const mask = covered && (await upload(new File([await stage.maskAsPng()], name)));
  if (target.covered !== covered) return;
  target.order.mask = mask;
  await changed();
}

// Events

addEventListener("unhandledrejection", (event) => {
  if (event.reason.name === "Error") event.preventDefault(); // A refusal, and no fault for the console.
  tell(event.reason.message, "failed");
});
addEventListener("paste", (event) => open(event.clipboardData.files));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    const where = event.target.closest?.("#shelf") ? "shelf" : "photo";
    document.body.dataset.over = type === "dragover" ? where : "";
    if (type === "drop") open(event.dataTransfer.files, where);
  });
}
for (const button of $$("[data-choose]")) {
  button.onclick = () => {
    const where = button.dataset.choose;
    const multiple = where === "shelf" && tab === tabs.recolor;
    Object.assign($("#picker"), { value: "", multiple, onchange: (event) => open(event.target.files, where) }).click();
  };
}
for (const button of $$("[role=tab]")) {
  button.onclick = () => {
    tab = tabs[button.value];
    $("[name=tool]").checked = true;
    showTab();
  };
  button.onkeydown = (event) => {
    if (/^Arrow(Left|Right)$/.test(event.key)) $$("[role=tab]").find((one) => one !== button).focus();
  };
}
for (const input of $$("[name=tool]")) input.onchange = changed;
$("#frame").addEventListener("look", () => busyWith(updateLoupe()));
$("#frame").addEventListener("mask", (event) => busyWith(setMask(event.detail)));
$("#frame").addEventListener("pick", (event) => addPin(event.detail));
$("#sample").onclick = () => busyWith(openSample());
$("#message button").onclick = () => tell("");
$("#download").onclick = () => download(tab.order);
$("#save-mask").onclick = () => saveAs(URL.createObjectURL(tab.order.mask.file), tab.order.mask.file.name);
$("#language").onclick = () => {
  switchLanguage();
  describe();
};
$("#reset").onclick = () => {
  showControls({ ...setup.defaults[tab.order.task] });
  changed();
};
$("#format").onchange = (event) => {
  tab.order.format = event.target.value;
  changed();
};
$("#copy").onclick = async () => {
  await navigator.clipboard.writeText($("#command").textContent);
  $("#copy").textContent = word("copied");
  setTimeout(translate, 1500);
};

Object.keys(setup.styles).forEach(addStyle);
showTab();
