import { word } from "./words.js";

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const fromTemplate = (id) => $(`template#${id}`).content.firstElementChild.cloneNode(true);

export function draw(canvas, picture) {
  Object.assign(canvas, { width: picture.width, height: picture.height });
  canvas.getContext("2d").drawImage(picture, 0, 0);
}

export function tell(text, kind = "noted") {
  Object.assign($("#message"), { hidden: !text, className: kind });
  $("#message p").textContent = text && word(kind) + text;
}

export function saveAs(href, name = "") {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
