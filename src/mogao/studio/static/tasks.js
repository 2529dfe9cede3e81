// The studio's tabs. `shelf` is the role of the files on a tab's shelf, and `order` is what it adds to a request.
// `groups` are the controls that are folded away, by heading. `fixed` gives the values of those that cannot be chosen
// as the document stands, with `undefined` for a default. A tab opens with the first of its `tools`.

import { setup } from "./client.js";

const FLAT_FORMATS = ["jpg", "png", "tif", "webp"];
const hexDigits = (color) => color.slice(1);
export const hasMask = ({ mask }) => Boolean(mask.loaded || mask.strokes.length);

// Whether the losses that the server finds lie beneath the strokes.
export const isProposed = ({ task, mask, controls }) => task === "restore" && !mask.loaded && controls.find !== false;

// The photo's own format if it is one of these, and otherwise one that keeps its transparency and depth.
function fittingFormat({ name, alpha, bits }) {
  const ending = name
    .split(".")
    .pop()
    .toLowerCase()
    .replace(/^tiff$/, "tif");
  const keeps = (format) => setup.holds[format].bits >= bits && (setup.holds[format].alpha || !alpha);
  return [ending, ...FLAT_FORMATS].find((format) => FLAT_FORMATS.includes(format) && keeps(format));
}

export const TASKS = {
  stylize: {
    tools: ["compare", "move", "loupe", "mask"],
    shelf: "style",
    mostOnShelf: 12,
    groups: {
      surroundings: ["ground", "halo", "seed"],
      pigments: ["brush", "hue", "saturation", "value", "palette"],
      print: ["size", "paper", "dpi"],
    },
    fixed: ({ format }) => (format === "svg" ? { strength: undefined, wear: 0 } : {}),
    // The styles on the shelf come along, so that a series of photos can be painted alike.
    start: (photo, last) => ({
      style: last?.style ?? setup.style,
      shelf: last?.shelf ?? [],
      format: fittingFormat(photo),
    }),
    isReady: () => true,
    order: ({ style }) => ({ style }),
  },
  recolor: {
    tools: ["compare", "move", "loupe", "mask", "pin"],
    shelf: "reference",
    mostOnShelf: setup.mostReferences,
    groups: {},
    fixed: () => ({}),
    start: () => ({ format: setup.formats.recolor[0] }),
    isReady: ({ shelf, pins }) => shelf.length + pins.length > 0,
    order: ({ shelf, pins }) => ({
      references: shelf.map(({ key }) => key),
      pins: pins.map(({ now, was }) => `${hexDigits(now)}=${hexDigits(was)}`),
    }),
  },
  restore: {
    tools: ["mask", "compare", "move", "loupe"],
    shelf: "reference",
    mostOnShelf: setup.mostReferences,
    groups: { record: ["author", "note"] },
    fixed: (doc) => (isProposed(doc) ? {} : { sensitivity: undefined, ...(doc.mask.loaded && { find: false }) }),
    start: () => ({ format: setup.formats.restore[0] }),
    isReady: (doc) => isProposed(doc) || hasMask(doc),
    order: ({ shelf }) => ({ references: shelf.map(({ key }) => key) }),
  },
};
