// The open pictures, and the shelf of styles or references.

import { setup } from "./client.js";
import { closeDocument, current, edit, openDocuments, select } from "./documents.js";
import { $, $$, fromTemplate, setText, showList } from "./dom.js";
import { addToShelf } from "./opening.js";
import { ask } from "./orders.js";
import { preview } from "./preview.js";
import { files } from "./storage.js";
import { TASKS } from "./tasks.js";
import { View } from "./view.js";
import { styleName } from "./words.js";

const cards = $("#cards");
const thumbnails = new Map(); // "photo/style" -> a small picture, as a blob

const stylesOf = (doc) => [...Object.keys(setup.styles).map((key) => ({ key })), ...doc.shelf];
const thumbnailKey = (doc, style) => `${doc.photo.key}/${style.key}`;

function lackingStyle() {
  const doc = current();
  return (
    doc && TASKS[doc.task].shelf === "style" && stylesOf(doc).find((style) => !thumbnails.has(thumbnailKey(doc, style)))
  );
}

new View({
  wanted: () => preview.isCurrent && lackingStyle() && thumbnailKey(current(), lackingStyle()),
  async load() {
    const [doc, style] = [current(), lackingStyle()];
    thumbnails.set(thumbnailKey(doc, style), (await ask("thumbnail", doc, { style: style.key })).blob);
  },
});

function showThumbnail(element, blob) {
  const image = $("img", element);
  if (image.blob === blob) return;
  URL.revokeObjectURL(image.src);
  Object.assign(image, { blob, hidden: !blob });
  if (blob) image.src = URL.createObjectURL(blob);
}

function removeFromShelf(key) {
  edit(({ shelf, style }) => ({
    shelf: shelf.filter((file) => file.key !== key),
    style: style === key ? setup.style : style,
  }));
}

function showStyles(doc) {
  const create = ({ key, name }) => {
    const card = fromTemplate("style");
    Object.assign($("input", card), { value: key, onchange: () => edit(() => ({ style: key })) });
    Object.assign($("button", card), { hidden: !name, onclick: () => removeFromShelf(key) });
    return card;
  };
  showList(
    cards,
    stylesOf(doc),
    ({ key }) => key,
    create,
    (card, style) => {
      setText($("bdi", card), (card.title = style.name ?? styleName(style.key)));
      $("input", card).checked = style.key === doc.style;
      showThumbnail(card, thumbnails.get(thumbnailKey(doc, style)));
    },
  );
}

// The references of other open pictures are offered, and have no effect until they are taken.
function showReferences(doc) {
  const all = new Map([doc, ...openDocuments()].flatMap(({ shelf }) => shelf).map((file) => [file.key, file]));
  showList(
    cards,
    [...all.values()],
    ({ key }) => key,
    () => fromTemplate("reference"),
    (card, file) => {
      const isTaken = doc.shelf.some(({ key }) => key === file.key);
      card.classList.toggle("offered", !isTaken);
      setText($("bdi", card), (card.title = file.name));
      Object.assign($(".remove", card), { hidden: !isTaken, onclick: () => removeFromShelf(file.key) });
      Object.assign($(".take", card), { hidden: isTaken, onclick: () => addToShelf(file, doc.id) });
      showThumbnail(card, files.get(file.key).small);
    },
  );
}

function showPictures(shown) {
  const create = ({ id, photo }) => {
    const chip = fromTemplate("picture");
    $("bdi", chip).textContent = chip.title = photo.name;
    $(".name", chip).onclick = () => select(id);
    $(".remove", chip).onclick = () => closeDocument(id);
    showThumbnail(chip, files.get(photo.key).small);
    return chip;
  };
  showList(
    $("#pictures ul"),
    openDocuments(),
    ({ id }) => id,
    create,
    (chip, { id }) => {
      $(".name", chip).setAttribute("aria-current", id === shown.id);
    },
  );
}

function showOverflow() {
  const rest = cards.scrollWidth - cards.clientWidth;
  for (const button of $$("#shelf .more")) {
    button.hidden = rest < 2;
    button.disabled = (button.value > 0 ? rest - cards.scrollLeft : cards.scrollLeft) < 2;
  }
}

// Only the list scrolls: `scrollIntoView` would move the panel around it too.
function reveal(list, element) {
  if (!element || list.revealed === element) return;
  list.revealed = element;
  const [outer, inner] = [list, element].map((one) => one.getBoundingClientRect());
  list.scrollLeft += Math.min(inner.left - outer.left - 8, 0) || Math.max(inner.right - outer.right + 8, 0);
}

export function showShelf(doc) {
  const hasStyles = TASKS[doc.task].shelf === "style";
  cards.setAttribute("role", hasStyles ? "radiogroup" : "group");
  cards.dataset.label = hasStyles ? "style" : "references";
  showPictures(doc);
  (hasStyles ? showStyles : showReferences)(doc);
  showOverflow();
  reveal(cards, $(".card:has(:checked)", cards));
  reveal($("#pictures ul"), $("li:has([aria-current=true])"));
}

cards.onscroll = showOverflow;
for (const button of $$("#shelf .more")) {
  button.onclick = () => cards.scrollBy({ left: button.value * 0.8 * cards.clientWidth, behavior: "smooth" });
}
